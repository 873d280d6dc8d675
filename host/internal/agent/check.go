package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/host/internal/catalog"
	"github.com/flow/flow/host/internal/version"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/launch"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

const checkTimeout = time.Minute

// A Checker makes the checks of plugins that come before a run.
type Checker struct {
	Pool       *proc.Pool
	Executable string
	Dir        string
}

// A Problem is why a plugin cannot be used, and what to do about it.
type Problem struct{ Cause, Remedy string }

func (p *Problem) Error() string { return strings.TrimSpace(p.Cause + "\n" + p.Remedy) }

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
		checks.Go(func() {
			runtime := runtimes[name]
			errs[i] = c.withPlugin(ctx, name, runtime, func(ctx context.Context, plugin *launch.Plugin) error {
				return c.checkForRun(ctx, plugin, runtime, binding, budgeted)
			})
		})
	}
	checks.Wait()
	return runtimes, errors.Join(errs...)
}

// withPlugin finds and starts a plugin, has it describe itself into runtime, and hands it to check.
func (c Checker) withPlugin(
	ctx context.Context, name string, runtime *Runtime, check func(context.Context, *launch.Plugin) error,
) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, checkTimeout,
		fmt.Errorf("plugin %s did not finish its check in %v; see whether its tool works by itself", name, checkTimeout))
	defer cancel()
	if runtime.Plugin, err = catalog.Find(name, c.Executable); err != nil {
		return err
	}
	plugin, err := runtime.Start(ctx, c.Pool, os.Environ())
	if err != nil {
		return err
	}
	defer plugin.Close()
	description, err := plugin.Describe(ctx)
	if err != nil {
		return err
	}
	runtime.description, runtime.Capabilities = description.Description, description.Capabilities
	if description.Kind != "runtime" {
		return fmt.Errorf("plugin %s is a %s, not an agent runtime", name, description.Kind)
	}
	err = require("flow", version.Flow, description.FlowVersion, "plugin "+name, "install versions that go together")
	if err != nil {
		return err
	}
	return check(ctx, plugin)
}

// require refuses a version that does not meet a constraint.
func require(what, have, constraint, whose, remedy string) error {
	ok, err := version.Satisfies(have, constraint)
	if err != nil {
		return fmt.Errorf("%s needs %s %s, which cannot be checked: %w", whose, what, constraint, err)
	}
	if !ok {
		return &Problem{fmt.Sprintf("%s needs %s %s, and this is %s", whose, what, constraint, have), remedy}
	}
	return nil
}

func (c Checker) checkForRun(
	ctx context.Context, plugin *launch.Plugin, r *Runtime, binding *workflow.Binding, budgeted bool,
) error {
	wanted := binding.Workflow.Plugins[r.Name]
	err := require("plugin "+r.Name, r.description.Version, wanted.Version, "the workflow",
		"install a version that fits, or change the workflow's plugin block")
	if err != nil {
		return err
	}
	if err := binding.FitRuntime(r.Name, r.description); err != nil {
		return err
	}
	if r.health, err = c.checkStages(ctx, plugin, r.stages, binding); err != nil {
		return err
	}
	for _, stage := range r.stages {
		health, agent := r.health[stage], binding.Agents[stage]
		if err := r.verdict(health, wanted.ToolVersion); err != nil {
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

// verdict puts the tool's version before its other problems, which an upgrade may cure.
func (r *Runtime) verdict(health sdk.Health, wantedToolVersion string) error {
	if tool := r.description.Tool; health.ToolVersion != "" || health.Status == sdk.Ready {
		name := cmp.Or(tool.Name, "its tool")
		err := cmp.Or(
			require(name, health.ToolVersion, tool.Version, "plugin "+r.Name, "upgrade it: "+tool.Install),
			require(name, health.ToolVersion, wantedToolVersion, "the workflow",
				"install a version that fits, or change the workflow's plugin block"),
		)
		if err != nil {
			return err
		}
	}
	if health.Status != sdk.Ready {
		return &Problem{fmt.Sprintf("plugin %s: %s", r.Name, health.Problem), health.Remedy}
	}
	return nil
}
