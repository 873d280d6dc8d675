package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/sdk"
)

// A choiceKey tells apart the agents whose model or effort the run has chosen.
type choiceKey struct {
	stage                   *config.Stage
	fallback, model, effort string
}

func keyOf(agent *eval.Settings) choiceKey {
	return choiceKey{agent.Stage, agent.Fallback, agent.Model, agent.Effort}
}

// chosenHealth returns what [Caller.checkChosen] has found, if it has checked such an agent.
func (r *Runtime) chosenHealth(agent *eval.Settings) (sdk.Health, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	health, checked := r.chosen[keyOf(agent)]
	return health, checked
}

// checkChosen makes the checks of a launch for a model or an effort that the launch
// could not foresee. Without them, a model that has no price would escape the budget.
func (c *Caller) checkChosen(ctx context.Context, task *Task) error {
	agent, r := task.Agent, c.Runtimes[task.Agent.Runtime]
	isAlike := func(planned *eval.Settings) bool { return keyOf(planned) == keyOf(agent) }
	if _, checked := r.chosenHealth(agent); checked || slices.ContainsFunc(r.agents, isAlike) {
		return nil
	}
	var budget event.Budget
	c.Journal.View(func(s *state.State) { budget = *cmp.Or(s.Launch.Budget, &budget) })
	alone := &Runtime{agents: []*eval.Settings{new(*agent)}} // a copy, since a check writes to the settings
	checker := Checker{Pool: c.Pool, Executable: c.Executable, Dir: task.Settings.Dir}
	err := checker.check(ctx, agent.Runtime, alone, r.wanted, budget)
	_, credentials := Runtimes{agent.Runtime: alone}.Variables()
	c.Secrets.Add(credentials...)
	if err != nil {
		return fmt.Errorf("the run has chosen the model %q and the effort %q: %w", agent.Model, agent.Effort, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.chosen[keyOf(agent)] = alone.health[0]
	return nil
}
