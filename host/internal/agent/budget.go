package agent

import (
	"fmt"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/workflow"
)

// A BudgetError ends the run: no allow_failure can swallow it.
type BudgetError struct {
	MaxCostUSD, CostUSD float64
	Unpriced            bool // the budget may not be spent, but nobody can tell
}

func (e *BudgetError) Error() string {
	if e.Unpriced {
		return fmt.Sprintf("an earlier call ended without a cost, so the budget of $%v cannot be kept", e.MaxCostUSD)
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

// spent returns a [*BudgetError] if the known cost has reached the budget.
func (c *Caller) spent() (err error) {
	c.Journal.View(func(s *state.State) {
		if _, over := budgetLeft(s); over != nil && !over.Unpriced {
			err = over
		}
	})
	return err
}

// costAt returns nil if there is no price.
func costAt(price *workflow.Price, tokens event.Tokens) *float64 {
	if price == nil {
		return nil
	}
	perMillion := price.Input*float64(tokens.Input) + price.CachedInput*float64(tokens.CachedInput) +
		price.Output*float64(tokens.Output)
	return new(state.AddUSD(0, perMillion/1e6))
}

func isFree(price *workflow.Price) bool { return price != nil && *price == workflow.Price{} }
