package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/flow/flow/internal/engine/agent"
	"github.com/flow/flow/internal/fault"
	"github.com/flow/flow/internal/lang/config"
)

// A halt is a failure that ends the run, whatever allow_failure says.
type halt struct{ error }

func (h halt) Unwrap() error { return h.error }

// halts says whether a failure ends the run: a stop, a spent budget, or a fault of flow's own.
func (r runner) halts(err error) bool {
	select {
	case <-r.interrupted:
		return true
	default:
		_, halted := errors.AsType[halt](err)
		_, overBudget := errors.AsType[*agent.BudgetError](err)
		return halted || overBudget || fault.Is(err) || errors.Is(err, config.ErrUnreadable)
	}
}

// stopBefore returns why a stage or a branch must not start.
func (r runner) stopBefore(ctx context.Context, path string) error {
	switch {
	case r.unwinding != nil && r.hasOpenSubflow(path):
		return nil
	case r.unwinding != nil:
		return halt{r.unwinding}
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return r.stopRequest()
}

// stopRequest returns the request of another process, if there is one that counts here.
func (r runner) stopRequest() error {
	if request := r.journal.StopRequest(); request != nil && !r.cleaning {
		return halt{request}
	}
	return nil
}

func stoppedBefore(path string, cause error) error {
	return &stageError{fmt.Errorf("%w before stage %q", cause, path)}
}
