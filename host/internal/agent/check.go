package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/host/internal/catalog"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/launch"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

// A Checker makes the checks of plugins that come before a run.
type Checker struct {
	Pool       *proc.Pool
	Executable string
	Dir        string
}

// Check checks the runtimes that a workflow uses, side by side. The result also
// holds those that failed, since their credentials must stay out of the error.
func (c Checker) Check(ctx context.Context, binding *workflow.Binding, budgeted bool) (Runtimes, error) {
	runtimes := Runtimes{}
	for _, stage := range binding.Workflow.Stages {
		if agent := binding.Agents[stage.Name]; agent != nil {
			if runtimes[agent.Runtime] == nil {
				runtimes[agent.Runtime] = &Runtime{}
			}
			runtimes[agent.Runtime].stages = append(runtimes[agent.Runtime].stages, stage.Name)
		}
	}
	names := slices.Sorted(maps.Keys(runtimes))
	errs := make([]error, len(names))
	var checks sync.WaitGroup
	for i, name := range names {
		checks.Go(func() { errs[i] = c.check(ctx, name, runtimes[name], binding, budgeted) })
	}
	checks.Wait()
	return runtimes, errors.Join(errs...)
}

func (c Checker) check(ctx context.Context, name string, r *Runtime, binding *workflow.Binding, budgeted bool) error {
	ctx, cancel := catalog.WithCheckTimeout(ctx, name)
	defer cancel()
	wanted := binding.Workflow.Plugins[name]
	query := catalog.Query{Name: name, Version: wanted.Version, Executable: c.Executable}
	described, plugin, err := catalog.Open(ctx, c.Pool, query, catalog.Runtime)
	if r.Described = described; err != nil {
		return err
	}
	defer plugin.Close()
	if err := r.Require(wanted.Version); err != nil {
		return err
	}
	if err := binding.FitRuntime(r.Name, r.Description.Description); err != nil {
		return err
	}
	if r.health, err = c.checkStages(ctx, plugin, r.stages, binding); err != nil {
		return err
	}
	for _, stage := range r.stages {
		health, agent := r.health[stage], binding.Agents[stage]
		if err := r.Verdict(health, wanted.ToolVersion); err != nil {
			return err
		}
		if budgeted && !health.Priced && agent.Price == nil {
			return fmt.Errorf("a budget cannot be kept: %s reports no cost for %s in stage %q\n"+
				"give that agent a price block, or run without a budget", r.Name, cmp.Or(health.Model, "its calls"), stage)
		}
		r.warnings = append(r.warnings, health.Warnings...)
		if agent.Access == sdk.Write && !health.Sandboxed {
			r.warnings = append(r.warnings, `there is no sandbox, so with access "write" its commands can do all that you can`)
		}
	}
	return nil
}

// checkStages asks once for each distinct set of settings, and returns the health by stage.
func (c Checker) checkStages(
	ctx context.Context, plugin *launch.Plugin, stages []string, binding *workflow.Binding,
) (map[string]sdk.Health, error) {
	checks := map[string]*sdk.Health{}
	healthOf := map[string]*sdk.Health{}
	var group errgroup.Group
	group.SetLimit(4)
	for _, stage := range stages {
		settings := binding.Agents[stage].Settings
		settings.Dir = c.Dir
		key, _ := json.Marshal(settings) // it holds only text and valid JSON
		if checks[string(key)] == nil {
			health := &sdk.Health{}
			checks[string(key)] = health
			group.Go(func() (err error) {
				*health, err = plugin.Check(ctx, settings)
				return err
			})
		}
		healthOf[stage] = checks[string(key)]
	}
	err := group.Wait()
	health := map[string]sdk.Health{}
	for stage, h := range healthOf {
		health[stage] = *h
	}
	return health, err
}
