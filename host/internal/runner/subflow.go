package runner

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/stage"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/workflow"
)

// runSubflow runs another workflow in a frame of its own, from its start or from where it stopped.
func (v *visit) runSubflow(ctx context.Context) (err error) {
	inner := v.runner
	inner.subflow, inner.services, inner.concurrency = v.Path, &stage.Services{}, v.Concurrency
	inner.items = v.Items
	var open *state.Frame
	var changed, resumed bool // rather than answered or stopped
	v.Journal.View(func(s *state.State) {
		if frame := s.Subflows[v.Path]; frame != nil {
			open, changed = new(*frame), s.Stage(v.Path).Visit.Changed
			resumed = s.Launch.Resume != nil && s.Launch.Resume.Note != ""
		}
	})
	if open == nil || changed {
		inner.binding, err = v.startSubflow(open)
	} else {
		inner.binding, err = v.rejoinSubflow(open.Start)
	}
	if err != nil && open != nil {
		return halt{err} // the work that is done in it must not be given up
	} else if err != nil {
		return err
	}
	if err := v.Runtimes.Fit(inner.binding.Agents()); err != nil && v.Rehearsal == nil { // a test has no runtimes
		return err
	}
	if resumed {
		if err := inner.checkResume(ctx, inner.scope(nil)); err != nil {
			return halt{err}
		}
	}
	end, err := inner.run(ctx)
	if err == nil {
		v.result.Fields["result"] = end.Result
	}
	return err
}

// startSubflow evaluates and records the input, for a new frame or for one that is open.
func (v *visit) startSubflow(open *state.Frame) (*workflow.Binding, error) {
	input, err := v.SubflowInput()
	if err != nil {
		return nil, err
	}
	binding, err := v.Enter(input)
	if err != nil {
		return nil, err
	}
	w := binding.Workflow
	if open != nil && w.Name != open.Start.Workflow {
		return nil, fmt.Errorf("it has begun the workflow %q, and its source is now %q; put that back, and reload",
			open.Start.Workflow, w.Name)
	}
	if open != nil && open.Position != workflow.End && w.Stage(open.Position) == nil {
		return nil, fmt.Errorf("it goes on at the stage %q, which is gone; put that back, and reload", open.Position)
	}
	start := &event.SubflowStart{Workflow: w.Name, First: w.First().Name, Bounds: binding.Bounds}
	encoded, err := json.Marshal(input)
	if err != nil {
		return nil, err
	}
	if start.Input, start.Redacted, err = v.runner.keep(encoded); err != nil {
		return nil, err
	}
	return binding, v.Journal.Record(v.Path, start)
}

func (v *visit) rejoinSubflow(start *event.SubflowStart) (*workflow.Binding, error) {
	encoded, err := v.Journal.Recall(start.Input, start.Redacted, v.Redactor)
	if err != nil {
		return nil, fmt.Errorf("its input: %w", err)
	}
	var input map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &input); err != nil {
		return nil, err
	}
	return v.Enter(input)
}

// keep stores JSON without its secrets, and names them, so that [journal.Folder.Recall] can put them back.
func (r runner) keep(data json.RawMessage) (stored event.Value, redacted []string, err error) {
	stored, err = r.Journal.StoreJSON(r.Redactor.JSON(data))
	return stored, r.Redactor.NamesIn(data), err
}
