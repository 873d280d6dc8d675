package runview

import (
	"time"

	"github.com/flow/flow/host/event"
)

// An Attempt is one try at a visit. It outlasts a wait, but not a failure or a crash.
type Attempt struct {
	Visit *Visit
	// Outer is the attempt that this one is in. For a stage of the run's
	// own workflow it only stands for the run, and has a Depth of -1.
	Outer *Attempt
	// Inner has the attempts in this one, in the order of their starts. With [PresentOnly] it has only the open ones.
	Inner []*Attempt
	Depth int

	Seq, LastSeq int64 // the numbers of its first and last events; the last is 0 while it is open
	Time         time.Time
	Offset       time.Duration // the run's elapsed time when it began

	Start       *event.StageStart
	End         *event.StageEnd
	Fail        *event.StageFail
	Pause       *event.Pause    // while it is in one
	Pauses      []PastPause     // those that are over, with [WholeHistory]
	Waited      time.Duration   // how long a wait stage has polled, once that is over
	CameBy      *event.StageEnd // the end whose bounded edge has led to it, or nil
	Question    *event.Question
	QuestionSeq int64
	Verdict     *event.Verdict

	// Changes are those of its visit so far. At a question they are the whole run's. They are nil if unknown.
	Changes *event.Changes
	Notes   []Note

	FanOut     *event.FanOut // for an item, the collection that it is from
	Items      int           // the size of its for_each
	InnerEnded int           // how many of the attempts in it are over, and not retried

	Calls []*Call
	Doing *event.Activity // the latest word from its agent, while it is open
	Spent                 // includes what the attempts in it have spent

	run        *Run
	innerOpen  int
	closed     time.Time
	pausedAt   time.Time
	endOffset  time.Duration
	nextCameBy *event.StageEnd // the end whose bounded edge has led to it, or nil
}

// Open says whether the attempt has yet to end, fail or be abandoned.
func (a *Attempt) Open() bool { return a.LastSeq == 0 }

// Elapsed returns how long the attempt has worked, up to the run's latest event. Waits do not count.
func (a *Attempt) Elapsed() time.Duration {
	if a.Open() {
		return a.run.clock - a.Offset
	}
	return a.endOffset - a.Offset
}

// ElapsedAt is [Attempt.Elapsed] for an attempt that has gone on working since the run's latest event.
func (a *Attempt) ElapsedAt(now time.Time) time.Duration {
	if a.run.rests() {
		return a.Elapsed()
	}
	return a.Elapsed() + now.Sub(a.run.updated)
}

// Killed says that the run's process has died during the attempt, so that nobody knows how long it worked.
func (a *Attempt) Killed(run event.Status) bool {
	return a.End == nil && a.Fail == nil && a.Question == nil && (!a.Open() || run == event.Crashed)
}

// EndedAt is zero unless the attempt has ended or failed.
func (a *Attempt) EndedAt() time.Time {
	if a.End == nil && a.Fail == nil {
		return time.Time{}
	}
	return a.closed
}

// LatestCall returns nil if the attempt has made no call.
func (a *Attempt) LatestCall() *Call {
	if len(a.Calls) == 0 {
		return nil
	}
	return a.Calls[len(a.Calls)-1]
}

// BundleDir returns where a preview stage published, as the journal has it. It is empty for any other stage.
func (a *Attempt) BundleDir() string {
	if a.End == nil {
		return ""
	}
	dir, _ := a.End.Result["bundle_dir"].Text()
	return dir
}

// A State says how an attempt stands. While it is open, that is the run's status, or paused.
type State string

// The states of an attempt that is over.
const (
	Done        State = "done"
	Skipped     State = "skipped"
	SentBack    State = "sent back"
	Allowed     State = "failed, allowed"
	Failed      State = "failed"
	Retried     State = "retried" // it has failed, but the stage has not
	Interrupted State = "interrupted"
)

// State says how the attempt stands in a run of this status.
func (a *Attempt) State(run event.Status) State {
	switch end := a.End; {
	case a.Pause != nil && run.Live():
		return State(event.Paused)
	case a.Open():
		return State(run)
	case a.Sequel() != "":
		return Retried
	case end == nil && (a.Fail == nil || a.Fail.Interrupted):
		return Interrupted
	case end == nil || end.Treatment == event.Fatal:
		return Failed
	case (end.Treatment == event.SentBack || end.Treatment == event.Exhausted) && end.Corrects():
		return SentBack
	case end.FailureAllowed:
		return Allowed
	case end.Skipped:
		return Skipped
	}
	return Done
}
