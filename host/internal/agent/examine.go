package agent

import (
	"context"
	"os"
	"slices"

	"github.com/flow/flow/host/internal/redact"
	"github.com/flow/flow/internal/launch"
	"github.com/flow/flow/sdk"
)

// An Examination is what a plugin says of itself and its tool, outside any workflow.
type Examination struct {
	Path        string
	Description sdk.Description
	Health      sdk.Health       // empty if the plugin can be checked only with a workflow's options
	Redactor    *redact.Redactor // of its credentials
}

// Examine checks a plugin with its tool's own configuration. The error is why it cannot be used.
func (c Checker) Examine(ctx context.Context, name string) (Examination, error) {
	var r Runtime
	var health sdk.Health
	err := c.withPlugin(ctx, name, &r, func(ctx context.Context, plugin *launch.Plugin) (err error) {
		if slices.ContainsFunc(r.description.Options, func(option sdk.Option) bool { return option.Required }) {
			return nil
		}
		// Write access shows whether the sandbox works.
		settings := sdk.Settings{Dir: c.Dir, Access: sdk.Write, MCPScope: sdk.ProfileScope}
		if levels := r.Capabilities.Access; len(levels) > 0 && !slices.Contains(levels, sdk.Write) {
			settings.Access = levels[0]
		}
		if health, err = plugin.Check(ctx, settings); err != nil {
			return err
		}
		return r.verdict(health, "")
	})
	var credentials []redact.Secret
	for _, variable := range slices.Concat(r.description.Variables, health.Variables) {
		credentials = append(credentials, credential(variable, os.Getenv(variable.Name))...)
	}
	return Examination{Path: r.Path, Description: r.description, Health: health, Redactor: redact.New(credentials...)}, err
}
