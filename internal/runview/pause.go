package runview

import (
	"fmt"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/words"
)

// PauseText says until when and why, as in "paused until 14:05: claude has reached its limit".
func PauseText(pause *event.Pause) string {
	if pause.Detail == "" {
		return pausedUntil(pause)
	}
	return pausedUntil(pause) + ": " + pause.Detail
}

func pausedUntil(pause *event.Pause) string {
	if pause.Wait.Until.IsZero() {
		return string(event.Paused)
	}
	if pause.Wait.Reason == event.ForPoll {
		return "paused until " + words.TimeOfDay(pause.Wait.Until) + " at the latest"
	}
	return "paused until " + words.TimeOfDay(pause.Wait.Until)
}

// Sequel says what follows an attempt that is [Retried], as in "retry 2 of 8 in 10s". It is empty for any other.
func (a *Attempt) Sequel() string {
	if a.Fail == nil || a.Fail.Retry == nil {
		return ""
	}
	switch retry := a.Fail.Retry; retry.Reason {
	case event.AfterPassingFailure:
		text := fmt.Sprintf("retry %d of %d", retry.Count, retry.Max)
		if wait := retry.NotBefore.Sub(a.closed).Round(time.Second); wait > 0 {
			text += " in " + words.Clock(wait)
		}
		return text
	case event.AfterLimit:
		return "met a limit"
	case event.InNewConversation:
		return "retry in a new conversation"
	case event.WithFallback:
		return "a fallback takes over"
	}
	return "retry"
}

// A PastPause is one that is over.
type PastPause struct {
	*event.Pause
	From, To time.Time
}

// String says when and why, as in "paused for 5m00s, until 14:05: claude has reached its limit".
func (p PastPause) String() string {
	text := fmt.Sprintf("paused for %s, until %s", words.Duration(p.To.Sub(p.From)), words.TimeOfDay(p.To))
	if p.Detail == "" || p.Wait.Reason == event.ForPoll {
		return text
	}
	return text + ": " + p.Detail
}

// setPause begins an attempt's pause, or with nil ends it. The root's is one of the whole run.
func (r *Run) setPause(a *Attempt, pause *event.Pause) {
	if a.Pause != nil {
		if a.Pause.Wait.Reason == event.ForPoll {
			a.Waited += r.updated.Sub(a.pausedAt)
		}
		if r.pauses--; r.retention == WholeHistory {
			a.Pauses = append(a.Pauses, PastPause{a.Pause, a.pausedAt, r.updated})
		}
	}
	if a.Pause, a.pausedAt = pause, r.updated; pause != nil {
		r.pauses++
	}
}

// Paused says whether every stage that is under way is in a pause, or holds only stages that are.
func (r *Run) Paused() bool {
	if r.pauses == 0 || r.root.Pause != nil {
		return r.root.Pause != nil
	}
	for _, a := range r.open {
		if a.Pause == nil && a.innerOpen == 0 {
			return false
		}
	}
	return true
}

// Suspension returns the pause of the whole run, as after Ctrl-Z, or nil if it is in none.
func (r *Run) Suspension() *event.Pause { return r.root.Pause }

// rests says whether the run's clock stands still.
func (r *Run) rests() bool { return r.Asking != nil || r.attached || r.Paused() }
