package runview

import (
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
)

// A Call is one request to an agent.
type Call struct {
	*event.CallStart
	Attempt    *Attempt
	Activities []*Activity       // empty without [WholeHistory]
	Looks      []*event.Activity // the agent's uses of the tool preview, failed ones too
	End        *event.CallEnd
	Refusals   int
	Spent

	unanswered map[toolUse][]*Activity
}

// An Activity is what an agent did or met. The use of a tool has its result, once that is known.
type Activity struct {
	*event.Activity
	Result *event.Activity
}

// A toolUse is all that a result says of the use that it answers.
type toolUse struct{ tool, detail string }

// Spent is what agents have used.
type Spent struct {
	CostUSD  float64 // the known cost
	Unpriced int     // how many calls have a cost that is not wholly known
	Tokens   event.Tokens
}

// AddUSD adds two costs, without the noise of floating point.
func AddUSD(a, b float64) float64 { return state.AddUSD(a, b) }

func (s *Spent) add(more Spent) {
	*s = Spent{state.AddUSD(s.CostUSD, more.CostUSD), s.Unpriced + more.Unpriced, s.Tokens.Add(more.Tokens)}
}

func (c *Call) apply(body event.Body, retention Retention) {
	switch body := body.(type) {
	case *event.Activity:
		if body.Kind != event.ToolAnswered {
			c.Attempt.Doing = body
		}
		if retention == WholeHistory {
			c.keep(body)
		}
		if body.Kind == event.Looked {
			c.Looks = append(c.Looks, body)
		}
		if body.Kind == event.Refused {
			c.Refusals++
		}
	case *event.Usage:
		c.charge(Spent{Tokens: body.Tokens})
		if body.CostUSD == nil {
			c.markUnpriced()
		} else {
			c.charge(Spent{CostUSD: *body.CostUSD})
		}
	case *event.CallEnd:
		if c.End = body; body.CostUSD == nil {
			c.markUnpriced()
		}
	}
}

// keep gives a result to the earliest use that it fits, since tools can run side by side.
func (c *Call) keep(body *event.Activity) {
	use, activity := toolUse{body.Tool, body.Text}, &Activity{Activity: body}
	switch waiting := c.unanswered[use]; {
	case body.Kind == event.ToolAnswered && len(waiting) > 0:
		waiting[0].Result, c.unanswered[use] = body, waiting[1:]
		return
	case body.Kind == event.ToolAnswered:
		activity.Result = body
	case body.Kind == event.UsedTool && c.unanswered == nil:
		c.unanswered = map[toolUse][]*Activity{use: {activity}}
	case body.Kind == event.UsedTool:
		c.unanswered[use] = append(waiting, activity)
	}
	c.Activities = append(c.Activities, activity)
}

// markUnpriced counts the call once, however often a part of its cost is unknown.
func (c *Call) markUnpriced() { c.charge(Spent{Unpriced: 1 - c.Unpriced}) }

func (c *Call) charge(more Spent) {
	c.add(more)
	for a := c.Attempt; a != nil; a = a.Outer {
		a.add(more)
	}
}
