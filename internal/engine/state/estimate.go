package state

import "github.com/flow/flow/host/event"

// These are meant to be too high rather than too low.
const (
	// A lost reply is charged twice the largest reply so far, and at least this.
	lostReplyUSD, lostReplyTokens = 0.50, 50_000
	// Tokens that come without a cost are charged this many dollars a million, and cached input a tenth of it.
	inputUSD, outputUSD = 15, 75
	// A call is expected to use this, until one has answered.
	firstCallUSD, firstCallTokens = 2, 500_000
)

// Estimates stand in for what nobody has reported, or has yet to be spent.
type Estimates struct {
	Charged event.Amount // to the budget, since a resume last forgave them

	largestReply, largestCall event.Amount
	answered                  bool // some call has
}

// Known returns the use that has been reported.
func (l Ledger) Known() event.Amount {
	return event.Amount{CostUSD: l.CostUSD, Tokens: l.Tokens.Counted()}
}

// ExpectedUse returns what the budget should have left for each of a number of calls, all told.
func (e *Estimates) ExpectedUse(calls int) event.Amount {
	if e.answered {
		return times(e.largestCall, calls)
	}
	return times(larger(e.largestCall, event.Amount{CostUSD: firstCallUSD, Tokens: firstCallTokens}), calls)
}

func (e *Estimates) note(c *call, usage *event.Usage) {
	c.reported = true
	used := event.Amount{Tokens: usage.Tokens.Counted()}
	switch tokens := usage.Tokens; {
	case usage.CostUSD != nil:
		used.CostUSD = *usage.CostUSD
	case tokens == event.Tokens{}:
		e.loseReply(c)
	case !c.unpriced:
		used.CostUSD = (float64(used.Tokens-tokens.Output)*inputUSD + float64(tokens.Output)*outputUSD) / 1e6
		e.Charged = Sum(e.Charged, event.Amount{CostUSD: used.CostUSD})
	}
	c.used = Sum(c.used, used)
	e.largestReply, e.largestCall = larger(e.largestReply, used), larger(e.largestCall, c.used)
}

func (e *Estimates) end(c *call, end *event.CallEnd) {
	if end.CostUSD == nil && !c.reported {
		e.loseReply(c)
	}
	e.answered = e.answered || end.Answer != nil && c.used != event.Amount{}
}

func (e *Estimates) loseReply(c *call) {
	lost := larger(times(e.largestReply, 2), event.Amount{CostUSD: lostReplyUSD, Tokens: lostReplyTokens})
	if c.unpriced {
		lost.CostUSD = 0
	}
	e.Charged = Sum(e.Charged, lost)
}

// Sum adds two amounts.
func Sum(a, b event.Amount) event.Amount {
	return event.Amount{CostUSD: AddUSD(a.CostUSD, b.CostUSD), Tokens: a.Tokens + b.Tokens}
}

func times(a event.Amount, n int) event.Amount {
	return event.Amount{CostUSD: a.CostUSD * float64(n), Tokens: a.Tokens * int64(n)}
}

func larger(a, b event.Amount) event.Amount {
	return event.Amount{CostUSD: max(a.CostUSD, b.CostUSD), Tokens: max(a.Tokens, b.Tokens)}
}
