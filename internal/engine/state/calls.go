package state

import (
	"maps"
	"math"
	"slices"

	"github.com/flow/flow/host/event"
)

// A Conversation is what an agent remembers.
type Conversation struct {
	Name    string
	Stage   string // the path of the one that has made its latest call
	Runtime string
	Model   string            // of its latest call
	Dir     string            // where it began
	State   string            // the runtime's own; empty if it has given none
	Held    map[string]string // digests of the long context values that it has received, by name
	// Inherited says that State is still that of the run which this one is a fork of, and must not be continued as it is.
	Inherited bool

	lastCall int
}

// A Ledger adds up calls.
type Ledger struct {
	Calls    int
	CostUSD  float64 // the known cost
	Tokens   event.Tokens
	Unpriced int // calls that ended without a cost
}

// AddUSD adds two amounts, without the binary fractions that make 0.1 + 0.2 unsightly.
func AddUSD(a, b float64) float64 { return math.Round((a+b)*1e10) / 1e10 }

func (l *Ledger) charge(usage *event.Usage) {
	l.Tokens = l.Tokens.Add(usage.Tokens)
	if usage.CostUSD != nil {
		l.CostUSD = AddUSD(l.CostUSD, *usage.CostUSD)
	}
}

type call struct {
	stage        string
	conversation *Conversation
	unpriced     bool // as in [event.CallStart]
	reported     bool // it has had some usage
	used         event.Amount
}

// maxListed bounds the lists in a summary.
const maxListed = 100

func (s *State) applyToCall(e event.Event) {
	switch body := e.Body.(type) {
	case *event.CallStart:
		s.startCall(e.Stage, body)
	case *event.Conversation:
		s.during(body.Call, func(_ *Work, c *Conversation) { c.State, c.Inherited = body.State, false })
	case *event.Usage:
		s.during(body.Call, func(_ *Work, c *Conversation) {
			for _, ledger := range s.ledgersOf(s.calls[body.Call]) {
				ledger.charge(body)
			}
			s.Estimates.note(s.calls[body.Call], body)
			if body.State != "" {
				c.State, c.Inherited = body.State, false
			}
		})
	case *event.Activity:
		s.during(body.Call, func(work *Work, c *Conversation) {
			work.HadHistory = work.HadHistory || body.Kind == event.UsedTool || body.Kind == event.Said
			if body.Kind == event.Compacted {
				c.Held = nil
			}
			if body.Kind == event.Refused && len(s.Refusals) < maxListed {
				s.Refusals = append(s.Refusals, event.Refusal{Stage: e.Stage, Tool: body.Tool, Detail: body.Text})
			}
		})
	case *event.CallEnd:
		defer delete(s.calls, body.Call)
		s.during(body.Call, func(work *Work, c *Conversation) { s.endCall(work, c, body) })
	}
}

func (s *State) during(number int, apply func(*Work, *Conversation)) {
	c := s.calls[number]
	apply(&s.stage(c.stage).Work, c.conversation)
}

// ledgersOf returns those that bear a call's cost: the run's, its stage's, and that of each subflow around it.
func (s *State) ledgersOf(c *call) []*Ledger {
	ledgers := []*Ledger{&s.Ledger, &s.stage(c.stage).Work.Ledger}
	for path := s.Stage(c.stage).subflow; s.Stages[path] != nil && path != ""; path = s.Stage(path).subflow {
		ledgers = append(ledgers, &s.Stages[path].Work.Ledger)
	}
	return ledgers
}

func (s *State) countUnpriced(c *call) {
	for _, ledger := range s.ledgersOf(c) {
		ledger.Unpriced++
	}
}

func (s *State) startCall(path string, start *event.CallStart) {
	s.Ledger.Calls++
	s.LastCaller = path
	s.stage(path).Work.Calls++
	s.stage(path).Work.HadHistory = !start.New
	held := s.FrameOf(path).Conversations
	if start.New || held[start.Conversation] == nil {
		held[start.Conversation] = &Conversation{Name: start.Conversation, Runtime: start.Runtime, Dir: start.Dir}
	}
	held[start.Conversation].Stage, held[start.Conversation].lastCall = path, start.Call
	held[start.Conversation].Model = start.Model
	s.calls[start.Call] = &call{stage: path, conversation: held[start.Conversation], unpriced: start.NoPrice}
}

func (s *State) endCall(work *Work, c *Conversation, end *event.CallEnd) {
	s.Estimates.end(s.calls[end.Call], end)
	if end.CostUSD == nil {
		s.countUnpriced(s.calls[end.Call])
	}
	// Going on with such a conversation would only fail in the same way.
	if end.Failure != nil && slices.Contains([]string{"conversation_lost", "context", "refused"}, end.Failure.Kind) {
		c.State, c.Held = "", nil
	}
	if end.Answer == nil {
		return
	}
	if work.Answer, work.Resumed, work.Reverted = end.Answer, "", nil; len(end.Answer.Problems) > 0 {
		work.Unfit++
	}
	held := map[string]string{}
	maps.Copy(held, c.Held)
	maps.Copy(held, end.Received)
	c.Held = held
}
