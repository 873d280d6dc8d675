package journal

import (
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
)

// upgrade gives a record in format 1 the facts that format 2 states, from what
// the record and those before it imply. No other code knows about format 1.
//
// A run that an older flow began and this one has resumed holds both formats,
// so each record is in the format of the launch before it.
func upgrade(e event.Event, before *state.State) {
	launch, isLaunch := e.Body.(*event.Launch)
	if !isLaunch {
		launch = before.Launch
	}
	if launch == nil || launch.Format > 1 {
		return
	}
	switch body := e.Body.(type) {
	case *event.Launch:
		if body.Resume != nil {
			upgradeResume(body.Resume, before.IdleStatus())
		}
	case *event.StageStart:
		body.Attempt = before.Stage(e.Stage).NextAttempt()
	case *event.StageEnd:
		_, body.FailureAllowed = body.Result["error"]
		body.Treatment = treatmentOf(body)
	case *event.Question:
		body.Wait.Reason = event.ForPerson
	case *event.Verdict:
		body.Question = before.QuestionSeq
	}
}

func upgradeResume(resume *event.Resume, after event.Status) {
	switch resume.After = after; {
	case resume.Note != "":
		resume.Reason = event.ToResume
	case after != event.Waiting: // after a wait, an answer and a stop look alike
		resume.Reason = event.ToStop
	}
}

func treatmentOf(end *event.StageEnd) event.Treatment {
	switch {
	case end.Error != "":
		return event.Fatal
	case end.Edge != nil && end.Edge.Exhausted:
		return event.Exhausted
	case end.Edge != nil && end.Edge.Max > 0:
		return event.SentBack
	}
	return event.WentOn
}
