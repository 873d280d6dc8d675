package runner

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// runSubflow runs another workflow in a frame of its own, from its start or from where it stopped.
func (a attempt) runSubflow(ctx context.Context) (result stage.Result, err error) {
	inner := a.runner
	inner.subflow, inner.services = a.site.Path, &stage.Services{}
	inner.items = a.site.Items
	open := a.runner.openSubflow(a.site.Path)
	if open == nil || a.runner.stage(a.site.Path).Work.Changed {
		inner.binding, err = a.startSubflow(open)
	} else {
		inner.binding, err = a.rejoinSubflow(open.Start)
	}
	if err != nil && open != nil {
		return result, halt{err} // the work that is done in it must not be given up
	} else if err != nil {
		return result, err
	}
	// A test has no runtimes.
	if err := inner.tools.Agents.Runtimes.Fit(inner.binding.Agents()); err != nil && inner.test == nil {
		return result, err
	}
	if resume := inner.latestResume(); open != nil && resume != nil && resume.Reason == event.ToResume {
		if err := inner.checkResume(ctx, inner.moment(nil)); err != nil {
			return result, halt{err}
		}
	}
	end, err := inner.run(ctx)
	result.Fields = stage.Fields{}
	if work := a.runner.stage(a.site.Path).Work; work.Unpriced == 0 {
		result.Fields["cost_usd"] = stage.Field(work.CostUSD)
	}
	if err == nil {
		result.Fields["result"] = end.Result
	}
	return result, err
}

// startSubflow evaluates and records the input, for a new frame or for one that is open.
func (a attempt) startSubflow(open *state.Frame) (*eval.Binding, error) {
	input, err := a.site.Scope.SubflowInput()
	if err != nil {
		return nil, err
	}
	binding, err := a.site.Scope.Enter(input)
	if err != nil {
		return nil, err
	}
	w := binding.Workflow
	if open != nil && w.Name != open.Start.Workflow {
		return nil, fmt.Errorf("it has begun the workflow %q, and its source is now %q; "+
			"restore the earlier source, and reload",
			open.Start.Workflow, w.Name)
	}
	if open != nil && open.Position != config.End && w.Stage(open.Position) == nil {
		return nil, fmt.Errorf("it goes on at the stage %q, which is gone; restore that stage, and reload", open.Position)
	}
	start := &event.SubflowStart{Workflow: w.Name, First: w.First().Name, Bounds: binding.Bounds, Dir: a.worktree}
	encoded, err := json.Marshal(input)
	if err != nil {
		return nil, err
	}
	if start.Input, start.Redacted, err = a.runner.journal.Keep(encoded); err != nil {
		return nil, err
	}
	return binding, a.runner.journal.Record(a.site.Path, start)
}

func (a attempt) rejoinSubflow(start *event.SubflowStart) (*eval.Binding, error) {
	encoded, err := a.runner.journal.Recall(start.Input, start.Redacted)
	if err != nil {
		return nil, fmt.Errorf("its input: %w", err)
	}
	var input map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &input); err != nil {
		return nil, err
	}
	return a.site.Scope.Enter(input)
}
