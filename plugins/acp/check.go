package acp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"

	"github.com/flow/flow/sdk"
)

// firstCheck runs alone. OpenCode makes its database as it first starts, and fails if two of it do that at once.
var firstCheck sync.Once

// Check implements [sdk.Plugin]. It opens a session as a call would, but with no MCP servers and no prompt.
func (p preset) Check(ctx context.Context, settings sdk.Settings) (health sdk.Health, err error) {
	checked := false
	firstCheck.Do(func() {
		health, err = p.check(ctx, settings)
		checked = true
	})
	if checked {
		return health, err
	}
	return p.check(ctx, settings)
}

func (p preset) check(ctx context.Context, settings sdk.Settings) (sdk.Health, error) {
	scratch, err := os.MkdirTemp(settings.TempDir, "flow-acp-")
	if err != nil {
		return sdk.Health{}, err
	}
	defer os.RemoveAll(scratch)
	settings.TempDir = scratch

	c := p.newCall(sdk.Request{Settings: settings}, func(sdk.Event) {})
	c.checking = true
	problem := c.open(ctx)
	c.close()
	if ctx.Err() != nil {
		return sdk.Health{}, context.Cause(ctx)
	}

	health := c.health
	health.Status, health.ProjectFiles = sdk.Ready, p.projectFiles
	if p.tool.Name != "" {
		// The greeting has the version, which spares a second start of the tool.
		if health.ToolVersion = c.agent.AgentInfo.Version; health.ToolVersion == "" {
			installed := settings.CheckTool(ctx, p.tool)
			if health.ToolVersion = installed.ToolVersion; installed.Status != sdk.Ready {
				return installed, nil
			}
		}
	}
	if problem == nil {
		health.StatePaths, problem = provide(c.driver.stateDirs())
	}
	if problem != nil {
		p.explain(&health, problem)
	}
	return health, nil
}

// provide makes folders, which a confined agent could not do itself.
func provide(dirs []string) ([]string, error) {
	for _, dir := range dirs {
		if _, err := os.Stat(dir); err == nil {
			continue // It may be a file.
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, fmt.Errorf("making the agent's own folder: %w", err)
		}
	}
	return dirs, nil
}

func (p preset) explain(health *sdk.Health, problem error) {
	health.Status, health.Problem = sdk.Unusable, problem.Error()
	health.Remedy = "change the agent's settings in the workflow, or its own"
	if failure, ok := errors.AsType[*sdk.Failure](problem); ok && failure.Kind == sdk.Auth {
		health.Remedy = p.signIn
	} else if _, ok := errors.AsType[*exec.Error](problem); ok {
		health.Status = sdk.Absent
		health.Remedy = "install it, and make it executable; a relative path starts at the workflow's folder"
	}
}
