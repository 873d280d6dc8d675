// Package state is a pure fold over a run's events. It needs no workflow, and
// the running engine knows nothing but what this fold tells it, so a run that
// is read back from its journal stands exactly where it stood.
package state

import (
	"time"

	"github.com/flow/flow/host/event"
)

// State is all that a run's events add up to. The zero State has seen none.
type State struct {
	Launch *event.Launch // the latest
	End    *event.RunEnd // nil while the run goes on

	Frame                      // the run's own workflow
	Subflows map[string]*Frame // those that have begun and not ended, by their stage's path
	Stages   map[string]*Stage // by path

	Question    *event.Question // that waits for a person
	QuestionSeq int64           // the number of its event
	asker       string          // its gate
	Ledger      Ledger
	Estimates   Estimates
	Refusals    []event.Refusal
	LastCaller  string // the stage that made the latest call

	Checkouts map[string]*Checkout // by their top directory
	Undo      *event.Undo          // the latest, until the run changes files again

	// Limits has the ends of the limits that agents have met, by account.
	Limits    map[string]time.Time
	pauses    map[string]*event.Pause // by the stage's path
	underWay  map[string]string       // the parent of each stage that has an open attempt, by path
	fallbacks []event.Fallback

	ForkOf         *event.Fork // nil unless the run is a fork
	inheritedCalls int         // how many of the ledger's calls were made before that
	messages       []*message
	told           map[string]bool // the ids of all the messages
	attached       bool

	allowed      []event.AllowedFailure // the first few
	allowedCount int

	Seq              int64
	started, updated time.Time
	elapsed, paused  time.Duration
	calls            map[int]*call // those that have not ended
}

// OpenQuestion returns the number of the record of the question that waits for a person, or 0.
func (s *State) OpenQuestion() int64 {
	if s.Question == nil {
		return 0
	}
	return s.QuestionSeq
}

// Apply folds the next event in, unless [State.Check] refuses it.
func (s *State) Apply(e event.Event) error {
	if err := s.Check(e); err != nil {
		return err
	}
	if s.Launch == nil {
		s.begin(e.Time)
	}
	s.passTime(e)
	s.attached = s.attached && !e.EndsAttachment()

	switch body := e.Body.(type) {
	case *event.Launch:
		s.launch(body, e.Time)
	case *event.Closing:
		s.FrameAt(e.Stage).Closing, s.Question = &Closing{End: *body}, nil
	case *event.RunEnd:
		s.End, s.Closing, s.Question = body, nil, nil
		clear(s.pauses)
	case *event.StageStart:
		s.startStage(e.Stage, body, e.Time)
	case *event.FanOut:
		s.fanOut(e.Stage, body)
	case *event.SubflowStart:
		s.startSubflow(e.Stage, body)
	case *event.Question:
		s.Question, s.QuestionSeq, s.asker, s.stage(e.Stage).Work.Waited = body, e.Seq, e.Stage, 0
		s.stage(e.Stage).Work.Verdict = nil // An older flow asked again after a rejection that is now kept.
	case *event.Verdict:
		s.Question, s.stage(e.Stage).Work.Verdict = nil, body
	case *event.StageEnd:
		s.endStage(e.Stage, body)
	case *event.StageFail:
		s.failStage(e.Stage, body)
	case *event.Checkpoint:
		s.checkpoint(e.Stage, body)
	case *event.Merge, *event.MergeEnd:
		s.applyMerge(e)
	case *event.Revert:
		s.revert(e.Stage, body)
	case *event.Pause:
		s.pauses[e.Stage] = body
	case *event.Limit:
		s.Limits[body.Account] = body.Until
	case *event.PauseEnd:
		s.endPause(e.Stage)
	case *event.Undo:
		s.Undo = body
	case *event.Message, *event.Heard, *event.Attach:
		s.applySteering(e)
	default:
		s.applyToCall(e)
	}
	s.Seq, s.updated = e.Seq, e.Time
	return nil
}

// passTime counts the time since the last event as work or as rest.
func (s *State) passTime(e event.Event) {
	gap := max(0, e.Time.Sub(s.updated)) // clocks get set back
	if pause, _ := s.pause(); e.FollowsRest() || s.attached || s.Question != nil || pause != nil {
		s.paused += gap
	} else {
		s.elapsed += gap
	}
	if s.Question != nil {
		s.stage(s.asker).Work.Waited += gap
	}
}
