package agent

import (
	"context"
	"fmt"
	"sync"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/sdk"
)

// A BudgetError ends the run: no allow_failure can swallow it.
type BudgetError struct {
	Budget           event.Budget
	Known, Estimated event.Amount
}

func (e *BudgetError) Error() string {
	const estimated = ", and %s are estimated for what was not reported; a resume drops that estimate"
	var text, estimate string
	knownCost, knownTokens := e.Budget.Reached(e.Known)
	if cost, _ := e.Budget.Reached(state.Sum(e.Known, e.Estimated)); knownCost || cost && !knownTokens {
		text = fmt.Sprintf("the budget of $%v is spent: the run has cost $%v", e.Budget.MaxCostUSD, e.Known.CostUSD)
		estimate = fmt.Sprintf("$%v", e.Estimated.CostUSD)
	} else {
		text = fmt.Sprintf("the budget of %d tokens is spent: the run has used %d", e.Budget.MaxTokens, e.Known.Tokens)
		estimate = fmt.Sprint(e.Estimated.Tokens)
	}
	if knownCost || knownTokens {
		return text
	}
	return text + fmt.Sprintf(estimated, estimate)
}

// A balance is how the budget stands.
type balance struct {
	budget    *event.Budget // nil if there is none
	known     event.Amount
	estimates state.Estimates
}

func (c *Caller) balance() (b balance) {
	c.Journal.View(func(s *state.State) { b = balance{s.Launch.Budget, s.Ledger.Known(), s.Estimates} })
	return b
}

func (b balance) used() event.Amount { return state.Sum(b.known, b.estimates.Charged) }

// covers says whether something would be left after this many more calls.
func (b balance) covers(calls int) bool {
	cost, tokens := b.budget.Reached(state.Sum(b.used(), b.estimates.ExpectedUse(calls)))
	return !cost && !tokens
}

// spent returns a [*BudgetError] if nothing is left.
func (b balance) spent() error {
	if b.covers(0) {
		return nil
	}
	return &BudgetError{Budget: *b.budget, Known: b.known, Estimated: b.estimates.Charged}
}

// leftUSD is zero if the cost has no limit.
func (b balance) leftUSD() float64 {
	if b.budget == nil {
		return 0
	}
	return max(0, state.AddUSD(b.budget.MaxCostUSD, -b.used().CostUSD))
}

// spenders are the calls that draw on the budget now.
type spenders struct {
	sync.Mutex
	count   int
	oneLeft chan struct{} // It is closed when one of them ends, and is nil while nobody waits for that.
	// goingOn has those whose latest reply has used a tool, and so was no answer.
	goingOn map[*listener]bool
}

// admit waits until a call may start. It must then be followed by leave.
func (c *Caller) admit(ctx context.Context, path string) error {
	retry, err := c.tryToJoin()
	if retry == nil {
		return err
	}
	defer c.Rest(ctx)()
	pause := &event.Pause{
		Wait:   event.Wait{Reason: event.ForBudget},
		Detail: "the budget may not cover another call until a running one has ended",
	}
	if err := c.Journal.Record(path, pause); err != nil {
		return err
	}
	for ; retry != nil; retry, err = c.tryToJoin() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-retry:
		}
	}
	if err == nil {
		if err = c.Journal.Record(path, &event.PauseEnd{Reason: event.ForBudget}); err != nil {
			c.leave()
		}
	}
	return err
}

// tryToJoin admits a call if it is the only one, or if the budget covers it and
// all the others. Otherwise it returns an error, or says when to try again.
func (c *Caller) tryToJoin() (retry <-chan struct{}, err error) {
	s := &c.spenders
	s.Lock()
	defer s.Unlock()
	b := c.balance()
	if err := b.spent(); err != nil {
		return nil, err
	}
	if s.count == 0 || b.covers(s.count+1) {
		s.count++
		return nil, nil
	}
	if s.oneLeft == nil {
		s.oneLeft = make(chan struct{})
	}
	return s.oneLeft, nil
}

func (c *Caller) leave() {
	s := &c.spenders
	s.Lock()
	defer s.Unlock()
	if s.count--; s.oneLeft != nil {
		close(s.oneLeft)
		s.oneLeft = nil
	}
}

// enforce notes whether a call is going on. If the budget is spent, it stops all the calls that
// are. Each of the others may be about to answer, and is stopped only if it uses another tool.
func (c *Caller) enforce(l *listener, goingOn bool) {
	s := &c.spenders
	s.Lock()
	defer s.Unlock()
	if s.goingOn == nil {
		s.goingOn = map[*listener]bool{}
	}
	if delete(s.goingOn, l); goingOn {
		s.goingOn[l] = true
	}
	if err := c.balance().spent(); err != nil {
		for call := range s.goingOn {
			call.abort(err)
		}
	}
}

// isAtLimit says whether the call has itself spent all that was left when it began.
func (l *listener) isAtLimit() bool { return l.record.LimitUSD > 0 && l.costUSD >= l.record.LimitUSD }

// hasCost says whether an agent's calls can be told in dollars.
func hasCost(agent *eval.Settings, health sdk.Health) bool {
	return health.Priced || agent.Price != nil
}

// costAt returns nil if there is no price.
func costAt(price *eval.Price, tokens event.Tokens) *float64 {
	if price == nil {
		return nil
	}
	perMillion := price.Input*float64(tokens.Input) + price.CachedInput*float64(tokens.CachedInput) +
		price.Output*float64(tokens.Output)
	return new(state.AddUSD(0, perMillion/1e6))
}

func isFree(price *eval.Price) bool { return price != nil && *price == eval.Price{} }
