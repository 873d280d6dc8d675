package state

import (
	"maps"
	"slices"
	"time"

	"github.com/flow/flow/host/event"
)

// Retries counts the attempts that have followed a failure in one visit, since it began or a person resumed it.
type Retries struct {
	Passing   int  // with the agent that is now in use
	Limits    int  // after a limit with a known end
	Restarted bool // in a new conversation
	Fallback  int  // the first agent that is still to be tried; 0 is the stage's own
	NotBefore time.Time
}

func (s *State) retry(path string, fail *event.StageFail) {
	if fail.Retry == nil {
		return
	}
	work := &s.stage(path).Work
	if work.Calls > 0 {
		work.Resumed = "Resumed after: " + fail.Error
	}
	switch retries := &work.Retries; fail.Retry.Reason {
	case event.AfterPassingFailure:
		retries.Passing, retries.NotBefore = fail.Retry.Count, fail.Retry.NotBefore
	case event.AfterLimit:
		retries.Limits++
	case event.InNewConversation:
		retries.Restarted = true
	case event.WithFallback:
		*retries = Retries{Limits: retries.Limits, Fallback: fail.Retry.Fallback}
	}
}

// endPause goes by the pause rather than the clock, since a test does not really wait.
func (s *State) endPause(path string) {
	if pause := s.pauses[path]; pause != nil && !pause.Wait.Until.IsZero() && pause.Wait.Reason != event.ForPoll {
		maps.DeleteFunc(s.Limits, func(_ string, end time.Time) bool { return !end.After(pause.Wait.Until) })
		s.stage(path).Work.Retries.NotBefore = time.Time{}
	}
	delete(s.pauses, path)
}

// pause returns the pause that ends first, if every stage that is under way is paused, and its stage's path.
func (s *State) pause() (first *event.Pause, path string) {
	if whole := s.pauses[""]; whole != nil || len(s.pauses) == 0 {
		return whole, ""
	}
	outer := map[string]bool{}
	for _, parent := range s.underWay {
		outer[parent] = true
	}
	for _, stage := range slices.Sorted(maps.Keys(s.underWay)) {
		if pause := s.pauses[stage]; pause == nil && !outer[stage] {
			return nil, ""
		} else if pause != nil && (first == nil || comesBefore(pause.Wait, first.Wait)) {
			first, path = pause, stage
		}
	}
	return first, path
}

// comesBefore puts a wait stage after the other pauses, since the workflow has planned it, and its end is only a bound.
func comesBefore(a, b event.Wait) bool {
	if (a.Reason == event.ForPoll) != (b.Reason == event.ForPoll) {
		return b.Reason == event.ForPoll
	}
	return a.Until.Before(b.Until)
}
