package host

import (
	"errors"
	"fmt"
	"slices"

	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// A skipFinder finds the stages that a reloaded workflow has in places which the run has already passed.
type skipFinder struct {
	state    *state.State
	subflows map[*config.Stage][]*eval.Workflow
	before   map[string]*eval.Workflow // the run's copy, by path; empty if that is damaged

	gates, others []string // the paths of the skipped stages
}

// checkSkipped refuses a reload that would skip a gate, since the run could then
// succeed without it. It notes the other skipped stages for the journal.
func (r *reopened) checkSkipped() error {
	f := skipFinder{subflows: r.launcher.Binding.Plan.Subflows, before: r.copiedWorkflows()}
	r.journal.View(func(s *state.State) {
		f.state = s
		f.inFrame(r.launcher.Binding.Workflow, "")
	})
	r.resume.Skipped = f.others
	var errs []error
	for _, path := range f.gates {
		errs = append(errs, fmt.Errorf("the run is already past the gate %q, which has never judged its work; "+
			"move the gate below the stage where the run goes on, or start a new run", path))
	}
	return errors.Join(errs...)
}

func (r *reopened) copiedWorkflows() map[string]*eval.Workflow {
	snapshot, err := r.journal.ReadSource(r.last.Source)
	if err != nil {
		return nil
	}
	root, err := lang.Restore(snapshot)
	if err != nil {
		return nil
	}
	// The input only serves to find the subflows that it names, so a part of it is better than none.
	input, _ := r.storedInput(root)
	binding, _ := root.Bind(input)
	byPath := map[string]*eval.Workflow{}
	for _, w := range binding.Workflows() {
		byPath[w.Path] = w
	}
	return byPath
}

func (f *skipFinder) isNew(w *eval.Workflow, stage *config.Stage) bool {
	if len(f.before) == 0 {
		return false
	}
	old := f.before[w.Path]
	return old == nil || old.Stage(stage.Name) == nil || old.Stage(stage.Name).Kind != stage.Kind
}

// inFrame looks through a workflow that is under way.
func (f *skipFinder) inFrame(w *eval.Workflow, subflow string) {
	name := f.state.FrameAt(subflow).Position
	if name != config.End && w.Stage(name) == nil {
		return // the run refuses that when it enters the subflow
	}
	position := w.PositionAt(name)
	for _, stage := range w.EveryStage() {
		path := state.Path(subflow, stage.Name)
		switch ran := f.state.Stages[path] != nil; {
		case position.Holds(stage):
			f.inPresentVisit(stage, path)
		case ran && stage.Subflow == nil, !position.MayHavePassed(stage):
		case ran:
			f.inEndedSubflow(stage, path, false)
		case f.isNew(w, stage) || position.Follows(stage):
			f.skip(stage, path)
		}
	}
}

// inPresentVisit looks through the subflows of the stage at which a workflow stands, or of one of its items.
func (f *skipFinder) inPresentVisit(stage *config.Stage, path string) {
	if f.state.Stage(path).Done {
		f.inEndedSubflow(stage, path, false)
	} else if frame := f.state.Subflows[path]; frame != nil {
		for _, w := range f.subflows[stage] {
			if w.Name == frame.Start.Workflow {
				f.inFrame(w, path)
			}
		}
	} else if stage.Subflow != nil {
		for _, item := range f.state.StartedBranches(path) {
			f.inPresentVisit(stage, item)
		}
	}
}

// inEndedSubflow looks through a subflow that will not run again. If it never has run, all its stages are skipped.
func (f *skipFinder) inEndedSubflow(caller *config.Stage, subflow string, neverRan bool) {
	for _, w := range f.subflows[caller] {
		for _, stage := range w.EveryStage() {
			if path := state.Path(subflow, stage.Name); neverRan || f.isNew(w, stage) {
				f.skip(stage, path)
			} else {
				f.inEndedSubflow(stage, path, false)
			}
		}
	}
}

func (f *skipFinder) skip(stage *config.Stage, path string) {
	const mostNamed = 100
	list := &f.others
	if stage.Kind == config.GateStage {
		list = &f.gates
	}
	if len(*list) < mostNamed && !slices.Contains(*list, path) {
		*list = append(*list, path)
	}
	f.inEndedSubflow(stage, path, true)
}
