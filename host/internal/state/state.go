// Package state is a pure fold over a run's events. It needs no workflow, and
// the running engine knows nothing but what this fold tells it, so a run that
// is read back from its journal stands exactly where it stood.
package state

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/flow/flow/host/event"
)

// State is all that a run's events add up to. The zero State has seen none.
type State struct {
	Launch  *event.Launch // the latest
	Closing *Closing      // nil until the finally stage is due
	End     *event.RunEnd // nil while the run goes on

	Position string // the stage that runs now or next, or "end"
	Failure  string // why the run must fail, once a stage has decided that
	Exceeded string
	Dir      string
	Data     map[string]event.Value
	Feedback []Feedback
	Question *event.Question // that waits for a person

	Stages        map[string]*Stage        // by path
	Edges         map[string]Edge          // by name
	Conversations map[string]*Conversation // by name
	Ledger        Ledger
	Refusals      []event.Refusal
	LastCaller    string // the stage that made the latest call

	Seq              int64
	started, updated time.Time
	elapsed, paused  time.Duration
	calls            map[int]*call // those that have not ended
}

// A Stage is what the run knows of one stage.
type Stage struct {
	Kind        string
	Visits      int                    // that have ended
	Result      map[string]event.Value // of the latest of those
	CallsBefore int                    // how many calls the run had made by then
	Visit       Visit                  // the one that has not
}

// A Visit is a stage's work so far.
type Visit struct {
	Resumed string // the note for an agent whose work a resume takes up

	Ledger
	Answer *event.Answer // the latest
	Unfit  int           // how many answers did not fit the output type

	Verdict *event.Verdict
	Waited  time.Duration // for the verdict
}

// Closing is the end of a run that has a finally stage.
type Closing struct {
	End     event.RunEnd
	Done    bool   // the finally stage has ended
	Failure string // and why it failed
}

// An Edge counts how often an edge was taken.
type Edge struct {
	Total     int
	Exhausted int
	Streak    int // what counts against the bound: a gate's starts afresh
	Granted   int // by resumes, on top of the bound
}

// Feedback waits for the next agent stage.
type Feedback struct {
	Edge string
	event.Feedback
}

// Apply folds the next event in. An error means that the event cannot follow those before it.
func (s *State) Apply(e event.Event) error {
	if _, launch := e.Body.(*event.Launch); s.Launch == nil && !launch {
		return errors.New("the first record is not a launch")
	}
	if s.Launch == nil {
		s.begin(e.Time)
	}
	gap := max(0, e.Time.Sub(s.updated)) // clocks get set back
	if _, launch := e.Body.(*event.Launch); launch || s.Question != nil {
		s.paused += gap
	} else {
		s.elapsed += gap
	}
	if s.Question != nil {
		s.stage(s.Position).Visit.Waited += gap
	}

	var err error
	switch body := e.Body.(type) {
	case *event.Launch:
		s.launch(body)
	case *event.Closing:
		s.Closing, s.Question = &Closing{End: event.RunEnd(*body)}, nil
	case *event.RunEnd:
		s.End, s.Closing, s.Question = body, nil, nil
	case *event.StageStart:
	case *event.Question:
		s.Question, s.stage(e.Stage).Visit.Waited = body, 0
	case *event.Verdict:
		s.Question, s.stage(e.Stage).Visit.Verdict = nil, body
	case *event.StageEnd:
		s.endStage(e.Stage, body)
	case *event.StageFail:
		s.failStage(e.Stage, body)
	default:
		err = s.applyToCall(e)
	}
	s.Seq, s.updated = e.Seq, e.Time
	return err
}

// Stage returns what is known of a stage, which may be nothing.
func (s *State) Stage(path string) Stage {
	if stage := s.Stages[path]; stage != nil {
		return *stage
	}
	return Stage{}
}

func (s *State) stage(path string) *Stage {
	if s.Stages[path] == nil {
		s.Stages[path] = &Stage{}
	}
	return s.Stages[path]
}

func (s *State) endStage(path string, end *event.StageEnd) {
	stage := s.stage(path)
	*stage = Stage{Kind: end.Kind, Visits: stage.Visits + 1, Result: end.Result, CallsBefore: s.Ledger.Calls}
	maps.Copy(s.Data, end.Set)
	if s.Closing != nil {
		s.Closing.Done = true
		return
	}
	if end.MoveTo != "" {
		s.Dir = end.MoveTo
	}
	if end.Next == "" {
		s.Failure = end.Error
		if end.Edge != nil && end.Edge.Exhausted {
			s.Exceeded = end.Edge.Name
		}
		return
	}

	s.Position = end.Next
	s.count(path, end)
	if end.Kind == "agent" {
		s.Feedback = nil
	}
	if end.Edge != nil && end.Feedback != nil {
		// An edge's newer word replaces its older one.
		s.Feedback = slices.DeleteFunc(slices.Clone(s.Feedback), func(f Feedback) bool { return f.Edge == end.Edge.Name })
		s.Feedback = append(s.Feedback, Feedback{end.Edge.Name, *end.Feedback})
	}
}

func (s *State) count(path string, end *event.StageEnd) {
	if asked := end.Edge; asked != nil {
		edge := s.Edges[asked.Name]
		if asked.Exhausted {
			edge.Exhausted++
		} else {
			edge.Total++
			edge.Streak++
		}
		s.Edges[asked.Name] = edge
	}
	sentBack := end.Outcome == "rejected" && end.Edge != nil && !end.Edge.Exhausted
	if rejection := path + ".rejected"; end.Kind == "gate" && !sentBack {
		edge := s.Edges[rejection]
		edge.Streak, edge.Granted = 0, 0
		s.Edges[rejection] = edge
	}
}

func (s *State) failStage(path string, fail *event.StageFail) {
	s.Question = nil
	if s.Closing != nil {
		s.Closing.Done, s.Closing.Failure = true, fail.Error
	}
	if !fail.Interrupted {
		// The answers that led to this failure would only lead to it again.
		visit := &s.stage(path).Visit
		visit.Answer, visit.Unfit, visit.Verdict = nil, 0, nil
	}
}
