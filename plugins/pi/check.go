package pi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/flow/flow/sdk"
)

// Check implements [sdk.Plugin].
func (Runtime) Check(ctx context.Context, settings sdk.Settings) (sdk.Health, error) {
	var (
		version sync.WaitGroup
		health  sdk.Health
	)
	version.Go(func() { health = settings.CheckTool(ctx, tool) })
	found, problem := probe(ctx, settings)
	version.Wait()
	if ctx.Err() != nil {
		return sdk.Health{}, context.Cause(ctx)
	}

	health.Variables = found.variables(settings)
	switch {
	case health.Status != sdk.Ready:
	case problem != nil:
		health.Status, health.Problem = sdk.Unusable, problem.Error()
		health.Remedy = "change the agent's settings in the workflow, or pi's own; `pi --list-models` names the models"
		if failure, ok := errors.AsType[*sdk.Failure](problem); ok && failure.Kind == sdk.Auth {
			health.Remedy = signInRemedy
		}
	default:
		health.Model, health.Priced = found.fullModel(), found.Priced
		if !found.Listed {
			health.Warnings = []string{fmt.Sprintf("pi does not know the model %s, and will ask for it anyway", health.Model)}
		}
	}
	return health, nil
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
	defer c.cli.close()
	if err := c.ask(reportCommand); err != nil {
		return report{}, err
	}
	return c.report, c.report.honours(p)
}
