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

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/plugin"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

// A Checker makes the checks of plugins that come before a run.
type Checker struct {
	Pool       *proc.Pool
	Executable string
	Dir        string
	// Memory, unless empty, is the folder in which checks that have passed are remembered.
	Memory string
}

// Check checks the runtimes that a workflow uses, side by side. The result also
// holds those that failed, since their credentials must stay out of the error.
func (c Checker) Check(ctx context.Context, plan *eval.Plan, budget event.Budget) (Runtimes, error) {
	runtimes := Runtimes{}
	for _, agent := range plan.Agents {
		if runtimes[agent.Runtime] == nil {
			runtimes[agent.Runtime] = &Runtime{wanted: plan.Plugins[agent.Runtime], chosen: map[choiceKey]sdk.Health{}}
		}
		runtimes[agent.Runtime].agents = append(runtimes[agent.Runtime].agents, agent)
	}
	names := slices.Sorted(maps.Keys(runtimes))
	errs := make([]error, len(names))
	var checks sync.WaitGroup
	for i, name := range names {
		checks.Go(func() { errs[i] = c.check(ctx, name, runtimes[name], plan.Plugins[name], budget) })
	}
	checks.Wait()
	return runtimes, errors.Join(errs...)
}

func (c Checker) check(ctx context.Context, name string, r *Runtime, wanted config.Plugin, budget event.Budget) error {
	ctx, cancel := plugin.WithCheckTimeout(ctx, name)
	defer cancel()
	query := plugin.Query{Name: name, Version: wanted.Version, Executable: c.Executable}
	described, running, err := plugin.Open(ctx, c.Pool, query, plugin.Runtime)
	if r.Described = described; err != nil {
		return err
	}
	defer running.Close()
	if err := r.Require(wanted.Version); err != nil {
		return err
	}
	if err := (Runtimes{name: r}).Fit(r.agents); err != nil {
		return err
	}
	r.memory = newMemory(c.Memory, r)
	if r.health, err = c.checkAgents(ctx, running, r); err != nil {
		return err
	}
	for i, agent := range r.agents {
		health := r.health[i]
		if err := r.Verdict(health, wanted.ToolVersion); err != nil {
			return err
		}
		if health.Lacks != (sdk.Lacks{}) {
			if err := agent.Fit(r.describeFor(agent)); err != nil {
				return err
			}
		}
		if err := r.checkBudget(budget, agent, health); err != nil {
			return err
		}
		r.warnings = append(r.warnings, health.Warnings...)
		if len(agent.Previews) > 0 && !r.Description.Capabilities.MCP {
			r.warnings = append(r.warnings,
				fmt.Sprintf("it takes no MCP servers, so %q works without the tool preview", agent.Stage.Name))
		}
		if err := r.checkSandbox(agent, health); err != nil {
			return err
		}
	}
	return nil
}

// checkBudget refuses an agent that none of a budget's limits would hold.
func (r *Runtime) checkBudget(budget event.Budget, agent *eval.Settings, health sdk.Health) error {
	hasTokens, model := r.Description.Capabilities.Tokens, cmp.Or(health.Model, "its calls")
	switch {
	case budget == event.Budget{}, isFree(agent.Price), budget.MaxCostUSD > 0 && hasCost(agent, health):
		return nil
	case budget.MaxTokens > 0 && hasTokens:
		if budget.MaxCostUSD > 0 {
			r.warnings = append(r.warnings, fmt.Sprintf("it reports no cost for %s, so only max_tokens limits its use", model))
		}
		return nil
	}
	lacks, remedy := "cost", "give that agent a price block of zero if it is free"
	if budget.MaxCostUSD == 0 {
		lacks = "tokens"
	}
	if hasTokens {
		remedy = "give that agent a price block, add a token limit with max_tokens or --max-tokens"
	} else if health.Priced {
		remedy = "add a limit on cost with max_cost_usd or --max-cost-usd"
	}
	return fmt.Errorf("cannot enforce the budget: %s reports no %s for %s in stage %q\n%s, or run without a budget",
		r.Name, lacks, model, agent.Stage.Name, remedy)
}

// checkAgents asks once for each distinct set of settings, and returns the health of each agent.
func (c Checker) checkAgents(ctx context.Context, running *launch.Plugin, r *Runtime) ([]sdk.Health, error) {
	health, first := make([]sdk.Health, len(r.agents)), map[string]int{}
	keys := make([]string, len(r.agents))
	var group errgroup.Group
	group.SetLimit(4)
	for i, agent := range r.agents {
		keys[i] = r.checkKey(agent)
		if _, asked := first[keys[i]]; asked {
			continue
		}
		first[keys[i]] = i
		settings := agent.Settings
		settings.Dir, settings.Access = c.Dir, r.Description.Capabilities.AccessFor(agent.Access)
		group.Go(func() (err error) {
			health[i], err = r.memory.check(ctx, running, settings)
			return err
		})
	}
	err := group.Wait()
	for i, key := range keys {
		health[i] = health[first[key]]
	}
	return health, err
}

// checkKey is the same for settings that one check covers. Many items may each have a variable
// that only names their work, so between those only the variables that the runtime reads count.
func (r *Runtime) checkKey(agent *eval.Settings) string {
	settings, stage := agent.Settings, ""
	if agent.OnlyEnvVaries {
		settings.Instructions, settings.Env, stage = "", maps.Clone(settings.Env), agent.Stage.Name
		maps.DeleteFunc(settings.Env, func(name, _ string) bool {
			isRead := func(v sdk.Variable) bool { return v.Name == name }
			return name != "PATH" && name != "HOME" && !slices.ContainsFunc(r.Description.Variables, isRead)
		})
	}
	key, _ := json.Marshal(settings) // it holds only text and valid JSON
	return stage + string(key)
}
