package timeline

import (
	"time"

	"github.com/flow/flow/host/event"
)

// A Visit is a stage from one start to its end. One with Resume only marks where the run was resumed.
type Visit struct {
	Seq, LastSeq int64 // of its first and last events; the last is 0 while it is open
	Time         time.Time
	Resume       *event.Resume

	Path  string
	Depth int
	// At and Took go by the run's elapsed time, which leaves out stops and waits for a person.
	At, Took time.Duration

	Start       *event.StageStart
	End         *event.StageEnd
	Fail        *event.StageFail
	Question    *event.Question
	QuestionSeq int64
	Verdict     *event.Verdict
	Calls       []*Call
	Spent       // with that of the visits inside it

	outer *Visit
	inner []*Visit
}

// Spent is what agents have used.
type Spent struct {
	CostUSD  float64 // the known cost
	Unpriced int     // calls whose cost is not wholly known
	Tokens   event.Tokens
}

// A Call is one request to an agent.
type Call struct {
	*event.CallStart
	Visit      *Visit
	Activities []*event.Activity
	End        *event.CallEnd
	Refusals   int
	Spent
}

func (c *Call) apply(body event.Body) {
	switch body := body.(type) {
	case *event.Activity:
		if c.Activities = append(c.Activities, body); body.Kind == event.Refused {
			c.Refusals++
		}
	case *event.Usage:
		c.charge(body.Tokens, body.CostUSD)
	case *event.CallEnd:
		if c.End = body; body.CostUSD == nil {
			c.charge(event.Tokens{}, nil)
		}
	}
}

func (c *Call) charge(tokens event.Tokens, costUSD *float64) {
	more := Spent{Tokens: tokens, Unpriced: 1 - c.Unpriced}
	if costUSD != nil {
		more.CostUSD, more.Unpriced = *costUSD, 0
	}
	c.add(more)
	for v := c.Visit; v != nil; v = v.outer {
		v.add(more)
	}
}

func (s *Spent) add(more Spent) {
	*s = Spent{s.CostUSD + more.CostUSD, s.Unpriced + more.Unpriced, s.Tokens.Add(more.Tokens)}
}

// A State is how a visit stands: one of these, or while it is open the run's status.
type State string

// The states of a visit that is over.
const (
	Done        State = "done"
	SentBack    State = "sent back"
	Allowed     State = "failed, allowed"
	Failed      State = "failed"
	Interrupted State = "interrupted"
)

// State says how the visit stands in a run of this status.
func (v *Visit) State(run event.Status) State {
	switch end := v.End; {
	case v.LastSeq == 0:
		return State(run)
	case end == nil && (v.Fail == nil || v.Fail.Interrupted):
		return Interrupted
	case end == nil || end.Error != "":
		return Failed
	case end.Edge != nil && (end.Edge.Max > 0 || end.Edge.Exhausted):
		return SentBack
	}
	if _, failed := v.End.Result["error"]; failed {
		return Allowed
	}
	return Done
}

// BundleDir is where a preview stage published, as the journal has it; or empty.
func (v *Visit) BundleDir() string {
	if v.End == nil {
		return ""
	}
	dir, _ := v.End.Result["bundle_dir"].Text()
	return dir
}

func (v *Visit) appendInner(visits []*Visit) []*Visit {
	for _, inner := range v.inner {
		visits = inner.appendInner(append(visits, inner))
	}
	return visits
}
