package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/eval"
)

// A BudgetError ends the run: no allow_failure can swallow it.
type BudgetError struct {
	MaxCostUSD, CostUSD float64
	Unpriced            bool    // the budget may not be spent, but nobody can tell
	ShareUSD            float64 // if set, only one branch's share is spent
}

func (e *BudgetError) Error() string {
	if e.Unpriced {
		return fmt.Sprintf("an earlier call ended without a cost, so the budget of $%v cannot be kept", e.MaxCostUSD)
	}
	if e.ShareUSD > 0 {
		return fmt.Sprintf("this branch has spent its share, $%v, of the budget of $%v; a resume shares out what is left",
			e.ShareUSD, e.MaxCostUSD)
	}
	return fmt.Sprintf("the budget of $%v is spent: the run has cost $%v", e.MaxCostUSD, e.CostUSD)
}

// budgetLeft returns what a call may spend, which is zero if there is no budget.
func budgetLeft(s *state.State) (float64, *BudgetError) {
	budget := s.Launch.Budget
	if budget == nil {
		return 0, nil
	}
	left := state.AddUSD(budget.MaxCostUSD, -s.Ledger.CostUSD)
	if left <= 0 || s.Ledger.Unpriced > s.Ledger.Forgiven {
		return 0, &BudgetError{MaxCostUSD: budget.MaxCostUSD, CostUSD: s.Ledger.CostUSD, Unpriced: left > 0}
	}
	return left, nil
}

// awaitShare returns a call's limit. Some tools tell their cost only when they
// end, so calls that run at once must not each be promised all that is left.
func (c *Caller) awaitShare(ctx context.Context, concurrency int) (float64, error) {
	for {
		var left, reserved float64
		var over *BudgetError
		c.Journal.View(func(s *state.State) {
			left, over = budgetLeft(s)
			reserved = s.ReservedUSD()
		})
		if over != nil {
			return 0, over
		}
		// A sliver would fail a call that could finish once the others have given back what they do not use.
		if share, free := left/float64(concurrency), left-reserved; free >= share/2 {
			return state.AddUSD(0, min(share, free)), nil
		}
		select {
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// spent returns a [*BudgetError] if the known cost has reached the budget, or the call's share of it.
func (l *listener) spent() (err error) {
	l.caller.Journal.View(func(s *state.State) {
		if _, over := budgetLeft(s); over != nil && !over.Unpriced {
			err = over
		} else if share := l.record.LimitUSD; share > 0 && l.costUSD >= share {
			err = &BudgetError{MaxCostUSD: s.Launch.Budget.MaxCostUSD, CostUSD: s.Ledger.CostUSD, ShareUSD: share}
		}
	})
	return err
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
