package host

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/value"
)

// reload takes the workflow's files as they are now, if what the run has stored fits them.
func (r *reopened) reload() error {
	w, err := Load(r.last.Source.Path)
	if err != nil {
		return err
	}
	if w.Name != r.last.Workflow {
		return fmt.Errorf("cannot reload: the run was started with the workflow %q, and %s is now %q",
			r.last.Workflow, w.Path, w.Name)
	}
	if err := r.bindStored(w); err != nil {
		return fmt.Errorf("cannot reload with the run's input; a new input needs a default:\n%w", err)
	}
	if err := errors.Join(r.checkStages(w), r.reloadData(w)); err != nil {
		return fmt.Errorf("cannot reload:\n%w", err)
	}
	if err := r.checkSkipped(); err != nil {
		return fmt.Errorf("cannot reload:\n%w", err)
	}
	r.resume.Reloaded = true
	return nil
}

func (r *reopened) checkStages(w *eval.Workflow) error {
	stages := map[string]state.Stage{}
	r.journal.View(func(s *state.State) {
		for path, stage := range s.Stages {
			if stage.InRoot() {
				stages[path] = *stage
			}
		}
	})
	var errs []error
	if position := r.was.Stage; position != "" && (w.Stage(position) == nil || w.Stage(position) == w.Finally) {
		errs = append(errs, fmt.Errorf("the run goes on at the stage %q, which is gone", position))
		delete(stages, position)
	}
	for _, path := range slices.Sorted(maps.Keys(stages)) {
		if now := w.Stage(path); now == nil {
			errs = append(errs, fmt.Errorf("the stage %q, which has run, is gone", path))
		} else if err := r.checkResult(now, stages[path]); err != nil {
			errs = append(errs, fmt.Errorf("the stored result of %q no longer fits: %w", path, err))
		}
	}
	return errors.Join(errs...)
}

func (r *reopened) checkResult(now *config.Stage, stored state.Stage) error {
	if stored.Result != nil && stored.Kind != string(now.Kind) {
		return fmt.Errorf("it came from a %s stage", stored.Kind)
	}
	if stored.Result != nil && (stored.Items != nil) != (now.ForEach != nil) {
		return errors.New("the stage has gained or lost its for_each")
	}
	if stored.Items != nil {
		for _, result := range stored.Items.Results {
			if err := r.checkOutput(now, state.Stage{Result: result}); err != nil {
				return err
			}
		}
		return nil
	}
	return r.checkOutput(now, stored)
}

func (r *reopened) checkOutput(now *config.Stage, stored state.Stage) error {
	output, has := now.ResultType().Field("output")
	if !has {
		return nil
	}
	// A stage that failed, or a gate that rejected, may rightly have no output.
	if string(stored.Result["ok"].JSON) == "true" && string(stored.Result["accepted"].JSON) != "false" {
		if err := r.fits(stored.Result["output"], output.Type, value.AsOutput); err != nil {
			return err
		}
	}
	if answer := stored.Work.Answer; answer != nil && len(answer.Problems) == 0 {
		return r.fits(answer.Output, output.Type, value.AsOutput)
	}
	return nil
}

func (r *reopened) fits(stored event.Value, t value.Type, strictness value.Strictness) error {
	content, _, err := r.journal.Read(stored)
	if err == nil {
		_, err = t.FromJSON(content, strictness)
	}
	return err
}

// reloadData keeps the data that is still declared, and gives new data its default.
func (r *reopened) reloadData(w *eval.Workflow) error {
	stored := r.data
	r.data = map[string]event.Value{}
	var errs []error
	for _, declared := range w.Data {
		v, known := stored[declared.Name]
		if !known {
			v = event.Value{JSON: r.launcher.Binding.Data[declared.Name]}
		}
		if err := r.fits(v, declared.Type, value.AsAssignment); err != nil {
			errs = append(errs, fmt.Errorf("the stored data %q no longer fits: %w", declared.Name, err))
		}
		r.data[declared.Name] = v
	}
	return errors.Join(errs...)
}
