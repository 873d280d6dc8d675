// Package runview is the one read model of a run. It folds the journal's events into visits
// to stages, attempts at those visits, and agent calls, and every view renders the result.
//
// Give events to [Run.Apply] as they come, or let a [Follower] read them from the journal.
package runview

import (
	"cmp"
	"slices"
	"time"

	"github.com/flow/flow/host/event"
)

// A Retention says how much of a run is remembered.
type Retention int

const (
	// PresentOnly keeps the latest visit to each stage, so that memory does not grow as a run goes on.
	PresentOnly Retention = iota
	// WholeHistory also keeps every attempt, call, activity and preview.
	WholeHistory
)

// A Run is what a run's events have said so far. They may begin at any launch.
type Run struct {
	Launch   *event.Launch // the latest
	Launched time.Time     // when that was
	Seq      int64         // the number of the latest event
	End      *event.RunEnd // nil until that launch has ended the run

	Asking   *Attempt                 // the gate that waits for a person, or nil
	Verdicts map[int64]*event.Verdict // by the number of the question's event
	Exits    map[Exit]int             // how often the run's own workflow has gone each way
	Noted    *Note                    // what the latest event has given to note, or nil
	Messages []*Message               // that people have sent to its agents
	ForkOf   *event.Fork              // nil unless the run is a fork

	// These are empty without [WholeHistory].
	Writers  []*Attempt            // those of agents that have changed files
	Warnings []Note                // the notes that deserve attention
	Calls    map[int]*Call         // by number
	Previews map[string][]*Attempt // those that made a bundle, by their stage's path
	// FailedPreviews has, by the same paths, the attempt that has failed since the stage made its latest bundle.
	FailedPreviews map[string]*Attempt

	retention   Retention
	root        *Attempt            // stands for the run, and holds the attempts at its own stages
	open        map[string]*Attempt // by path
	interludes  []Entry             // the resumptions and the run's own notes
	checkouts   checkouts
	collections map[*event.FanOut]collection // those that have been asked about
	attached    bool                         // a person is in one of its conversations
	pauses      int                          // how many attempts are in one
	clock       time.Duration                // the elapsed time, which stands still while it is stopped, paused or waits
	updated     time.Time
}

// An Exit is a way out of a stage.
type Exit struct {
	Stage, Outcome string
	Exhausted      bool
}

// A Resumption is a launch that took a run on after a failure or a crash.
type Resumption struct {
	*event.Resume
	Grant string // as [Grant] words it
	Seq   int64
	Time  time.Time
}

// New returns a run that has had no event.
func New(retention Retention) *Run {
	return &Run{
		Verdicts: map[int64]*event.Verdict{}, Exits: map[Exit]int{},
		Calls: map[int]*Call{}, Previews: map[string][]*Attempt{}, FailedPreviews: map[string]*Attempt{},
		retention: retention, root: &Attempt{Visit: &Visit{}, Depth: -1}, open: map[string]*Attempt{},
		checkouts: newCheckouts(), collections: map[*event.FanOut]collection{},
	}
}

// Apply adds the next event. It returns the attempt that the event is about, or nil if there is none.
func (r *Run) Apply(e event.Event) *Attempt {
	if !e.FollowsRest() && !r.rests() {
		r.clock += max(0, e.Time.Sub(r.updated)) // clocks get set back
	}
	r.Seq, r.updated, r.Noted = e.Seq, e.Time, nil
	r.attached = r.attached && !e.EndsAttachment()

	attempt := r.open[e.Stage]
	switch body := e.Body.(type) {
	case *event.Launch:
		r.launch(e, body)
	case *event.Closing:
		r.abandonInside(cmp.Or(attempt, r.root))
	case *event.RunEnd:
		r.End = body
		r.abandonInside(r.root)
	case *event.StageStart:
		if attempt == nil { // otherwise it goes on after a wait
			attempt = r.start(e, body)
		}
	case *event.Pause:
		r.setPause(cmp.Or(attempt, r.root), body)
	case *event.PauseEnd:
		r.setPause(cmp.Or(attempt, r.root), nil)
	case *event.Checkpoint:
		r.checkpoint(attempt, e, body)
	case *event.Revert:
		r.note(attempt, e, revertNote(e.Stage, body))
	case *event.Restore:
		r.note(attempt, e, restoreNote(e.Stage, body))
	case *event.Undo:
		r.note(nil, e, undoNote(body))
	case *event.Message:
		r.tell(e, body)
	case *event.Heard:
		r.hear(e, body)
	case *event.Attach:
		r.attach(e, body)
	case *event.Detach:
	default:
		if attempt != nil {
			r.applyTo(attempt, e)
		}
	}
	return attempt
}

func (r *Run) launch(e event.Event, launch *event.Launch) {
	r.Launch, r.Launched, r.End = launch, e.Time, nil
	r.setPause(r.root, nil)
	resume := launch.Resume
	if resume == nil {
		return
	}
	r.root.CostUSD = resume.CostUSD
	if resume.After != event.Waiting {
		r.abandonInside(r.root)
	}
	if resume.Reason == event.ToResume {
		r.interludes = append(r.interludes, Entry{Resumption: &Resumption{resume, Grant(resume), e.Seq, e.Time}})
	}
	if resume.Fork != nil {
		r.fork(e, resume.Fork)
	}
	if resume.Message != nil {
		r.tell(e, resume.Message)
	}
}

func (r *Run) start(e event.Event, start *event.StageStart) *Attempt {
	outer := cmp.Or(r.open[start.Parent], r.root)
	a := &Attempt{
		Visit: outer.Visit.visitTo(e.Stage, start.Visit), Outer: outer, Depth: outer.Depth + 1, Start: start,
		Seq: e.Seq, Time: e.Time, Offset: r.clock, CameBy: outer.nextCameBy, run: r,
		FanOut: outer.Visit.fanOut,
	}
	a.Visit.Attempts = append(a.Visit.Attempts, a)
	outer.Inner, outer.nextCameBy = append(outer.Inner, a), nil
	outer.innerOpen++
	r.open[e.Stage] = a
	return a
}

func (r *Run) applyTo(a *Attempt, e event.Event) {
	switch body := e.Body.(type) {
	case *event.SubflowStart:
		a.Visit.movedTo = cmp.Or(a.Visit.movedTo, body.Dir)
	case *event.FanOut:
		a.Items, a.Visit.fanOut = body.Count, body
	case *event.StageEnd:
		r.end(a, body)
	case *event.StageFail:
		a.Fail, r.Asking = body, nil
		r.close(a)
		r.notePreview(a)
	case *event.Question:
		a.Question, a.QuestionSeq, r.Asking = body, e.Seq, a
		a.Changes = r.checkouts.changes[r.checkouts.of(a)]
	case *event.Verdict:
		a.Verdict, r.Verdicts[body.Question], r.Asking = body, body, nil
	case *event.CallStart:
		call := &Call{CallStart: body, Attempt: a}
		a.Calls, a.Doing = append(a.Calls, call), nil
		if r.retention == WholeHistory {
			r.Calls[body.Call] = call
		}
	default:
		if call := a.LatestCall(); call != nil { // a stage makes one call at a time
			call.apply(body, r.retention)
		}
	}
}

func (r *Run) end(a *Attempt, end *event.StageEnd) {
	a.End = end
	r.close(a)
	if end.Treatment == event.SentBack {
		a.Outer.nextCameBy = end
	}
	if a.Outer == r.root && end.MoveTo != "" {
		r.checkouts.moveTo(end.MoveTo)
	} else if end.MoveTo != "" {
		a.Outer.Visit.movedTo = end.MoveTo
	}
	pastBound := end.Treatment == event.Fatal && end.Edge != nil && (end.Edge.Max > 0 || end.Edge.Exhausted)
	if a.Outer == r.root && !pastBound {
		r.Exits[Exit{a.Visit.Path, end.Outcome, end.Treatment == event.Exhausted}]++
	}
	r.notePreview(a)
}

// notePreview follows an attempt that is over, if it is at a stage that makes previews.
func (r *Run) notePreview(a *Attempt) {
	switch path := a.Visit.Path; {
	case r.retention != WholeHistory:
	case a.BundleDir() != "":
		r.Previews[path] = append(r.Previews[path], a)
		delete(r.FailedPreviews, path)
	case len(r.Previews[path]) > 0 && (a.End == nil || !a.End.Skipped):
		r.FailedPreviews[path] = a
	}
}

func (r *Run) close(a *Attempt) {
	r.abandonInside(a)
	r.setPause(a, nil)
	a.LastSeq, a.closed, a.endOffset, a.Doing = r.Seq, r.updated, r.clock, nil
	if a.Outer.innerOpen--; a.Sequel() == "" {
		a.Outer.InnerEnded++
	} else {
		a.Outer.nextCameBy = a.CameBy
	}
	delete(r.open, a.Visit.Path)
	if r.Asking == a {
		r.Asking = nil
	}
	if r.retention == PresentOnly {
		a.Outer.Inner = slices.DeleteFunc(a.Outer.Inner, func(other *Attempt) bool { return other == a })
	}
}

// abandonInside closes the attempts that a crash or a stop has left without an end.
func (r *Run) abandonInside(outer *Attempt) {
	for _, a := range slices.Clone(outer.Inner) {
		if !a.Open() {
			continue
		}
		if call := a.LatestCall(); call != nil && call.End == nil {
			call.markUnpriced() // what it had yet to report is lost
		}
		r.close(a)
	}
}

// CostUSD returns the known cost of the whole run.
func (r *Run) CostUSD() float64 { return r.root.CostUSD }

// Tokens returns what the run's agents have used.
func (r *Run) Tokens() event.Tokens { return r.root.Tokens }

// OpenQuestion returns the number of the event of the question that waits for a person, or 0.
func (r *Run) OpenQuestion() int64 {
	if r.Asking == nil {
		return 0
	}
	return r.Asking.QuestionSeq
}

// Attempts returns the attempts at the run's own stages, as [Attempt.Inner] has those in a stage.
func (r *Run) Attempts() []*Attempt { return r.root.Inner }

// Visits returns the latest visit to each of the run's own stages.
func (r *Run) Visits() []*Visit { return r.root.Visit.Inner }
