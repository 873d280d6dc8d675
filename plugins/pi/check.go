package pi

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/flow/flow/sdk"
)

// Check implements [sdk.Plugin].
func (Runtime) Check(ctx context.Context, settings sdk.Settings) (sdk.Health, error) {
	return settings.CheckToolAnd(ctx, tool, func() sdk.Health { return examine(ctx, settings) })
}

// examine judges an installed Pi by what it makes of the settings.
func examine(ctx context.Context, settings sdk.Settings) sdk.Health {
	found, problem := probe(ctx, settings)
	health := sdk.Health{Status: sdk.Ready, Variables: found.variables(settings)}
	if problem == nil {
		health.StatePaths, problem = found.statePaths(settings)
	}
	if problem != nil {
		health.Status, health.Problem = sdk.Unusable, problem.Error()
		health.Remedy = "change the agent's settings in the workflow, or pi's own; `pi --list-models` names the models"
		if failure, ok := errors.AsType[*sdk.Failure](problem); ok && failure.Kind == sdk.Auth {
			health.Remedy = signInRemedy
		}
		return health
	}
	health.Model, health.Priced = found.fullModel(), found.Priced
	if !found.Listed {
		health.Warnings = []string{fmt.Sprintf("pi does not know the model %s, and will ask for it anyway", health.Model)}
	}
	return health
}

// probe starts Pi with no conversation or MCP servers, and asks what it would do.
func probe(ctx context.Context, settings sdk.Settings) (report, error) {
	p, err := newProfile(settings)
	if err != nil {
		return report{}, err
	}
	scratch, err := os.MkdirTemp(settings.TempDir, "flow-pi-")
	if err != nil {
		return report{}, err
	}
	defer os.RemoveAll(scratch)

	c := &call{profile: p, emit: func(sdk.Event) {}}
	if err := c.start(ctx, scratch, []string{"--no-session", "--no-mcp"}, nil); err != nil {
		return report{}, err
	}
	defer c.cli.Close()
	if err := c.ask(reportCommand); err != nil {
		return report{}, err
	}
	return c.report, c.report.honours(p)
}
