package runner

import (
	"maps"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// This file has all that the runner looks up in the journal's state. Other
// branches record events meanwhile, so each function returns a copy.

func lookUp[T any](j *journal.Journal, read func(*state.State) T) (found T) {
	j.View(func(s *state.State) { found = read(s) })
	return found
}

func inFrame[T any](r runner, read func(*state.Frame) T) T {
	return lookUp(r.journal, func(s *state.State) T { return read(s.FrameAt(r.subflow)) })
}

// position returns the name of the stage that is next, and why the workflow must fail instead, if it must.
func (r runner) position() (name, failure string) {
	r.journal.View(func(s *state.State) { name, failure = s.FrameAt(r.subflow).Position, s.FrameAt(r.subflow).Failure })
	return name, failure
}

func (r runner) closing() *state.Closing {
	return inFrame(r, func(f *state.Frame) *state.Closing {
		if f.Closing == nil {
			return nil
		}
		return new(*f.Closing)
	})
}

func (r runner) edge(name string) state.Edge {
	return inFrame(r, func(f *state.Frame) state.Edge { return f.Edges[name] })
}

func (r runner) waitingFeedback() []state.Feedback {
	return inFrame(r, func(f *state.Frame) []state.Feedback { return f.Feedback })
}

// datum returns the value of data, and how often stages have set it. In a subflow it is not on record before that.
func (r runner) datum(name string) (value event.Value, changes int) {
	r.journal.View(func(s *state.State) {
		frame, known := s.FrameAt(r.subflow), false
		if value, known = frame.Data[name]; !known {
			value = event.Value{JSON: r.binding.Data[name]}
		}
		changes = frame.DataChanges[name]
	})
	return value, changes
}

// recordedDatum returns the zero value for data that is not on record.
func (r runner) recordedDatum(name string) event.Value {
	return inFrame(r, func(f *state.Frame) event.Value { return f.Data[name] })
}

func (r runner) stage(path string) state.Stage {
	return lookUp(r.journal, func(s *state.State) state.Stage { return s.Stage(path) })
}

func (r runner) itemsSoFar(path string) *state.Items {
	return lookUp(r.journal, func(s *state.State) *state.Items { return s.ItemsSoFar(path) })
}

func (r runner) branchSoFar(path string) (result map[string]event.Value, items *state.Items) {
	r.journal.View(func(s *state.State) { result, items = s.BranchSoFar(path) })
	return result, items
}

func (r runner) hasOpenSubflow(path string) bool {
	return lookUp(r.journal, func(s *state.State) bool { return s.HasOpenSubflow(path) })
}

// openSubflow returns nil unless the subflow has begun and not ended. Only its plain fields may be read.
func (r runner) openSubflow(path string) *state.Frame {
	return lookUp(r.journal, func(s *state.State) *state.Frame {
		if s.Subflows[path] == nil {
			return nil
		}
		return new(*s.Subflows[path])
	})
}

// latestResume returns nil in a run's first launch.
func (r runner) latestResume() *event.Resume {
	return lookUp(r.journal, func(s *state.State) *event.Resume { return s.Launch.Resume })
}

// openQuestion returns the number of the record of the question that waits, or 0.
func (r runner) openQuestion() int64 { return lookUp(r.journal, (*state.State).OpenQuestion) }

// callsSince returns the agent calls since a stage last ended.
func (r runner) callsSince(name string) stage.CallSpan {
	return lookUp(r.journal, func(s *state.State) stage.CallSpan {
		first := s.Stage(state.Path(r.subflow, name)).CallsBefore + 1
		return stage.CallSpan{First: first, Last: s.Ledger.Calls, LastCaller: s.LastCaller}
	})
}

// moment returns what expressions see now, in a stage or, for nil, outside any.
func (r runner) moment(in *config.Stage) eval.Moment {
	moment := eval.Moment{Progress: progress{runner: r}, FilesDir: r.journal.FilesDir(), Stage: in}
	r.journal.View(func(s *state.State) {
		frame := s.FrameAt(r.subflow)
		moment.RunID, moment.Dir = s.Launch.ID, frame.Dir
		moment.CostUSD, moment.Unpriced = s.Ledger.CostUSD, s.Ledger.Unpriced
		moment.CopyDir = r.journal.Join(s.Launch.Source.Dir)
		if moment.Status = string(event.Running); frame.Closing != nil {
			moment.Status, moment.Error = string(frame.Closing.End.Status), frame.Closing.End.Error
		}
		if in != nil {
			moment.Visit = s.Stage(state.Path(r.subflow, in.Name)).Visits + 1
		}
	})
	return moment
}

// limits returns the ends of the limits that the run's agents have met, by account.
func (r runner) limits() map[string]time.Time {
	return lookUp(r.journal, func(s *state.State) map[string]time.Time { return maps.Clone(s.Limits) })
}
