package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

// close runs the finally stage, unless that has ended already. It can turn success into failure, never the reverse.
func (r runner) close(ctx context.Context) (event.RunEnd, error) {
	var cleanErr error
	if finally := r.binding.Workflow.Finally; finally != nil && !r.closing().Done {
		if cleanErr = r.clean(ctx); errors.Is(cleanErr, journal.ErrWrite) || errors.Is(cleanErr, errWaiting) {
			return event.RunEnd{}, cleanErr
		}
	}
	closing := r.closing()
	if closing.Failure == "" && proc.SurvivorsIn(cleanErr) != nil { // of its services, which end after it
		closing.Failure = cleanErr.Error()
	}
	end, reason := closing.End.RunEnd, closing.End.Error
	if closing.Failure != "" {
		reason = strings.TrimSpace(fmt.Sprintf("%s\nthe finally stage failed: %s", reason, closing.Failure))
	} else if end.Status == event.Succeeded {
		return end, nil
	}
	failure := recalledError{reason, end.Failure}
	if closing.End.Halted || r.halts(cleanErr) {
		return end, halt{failure}
	}
	return end, failure
}

// A recalledError is a workflow's failure as the journal has it.
type recalledError struct {
	text    string
	failure *event.Failure // nil unless it began with a call or a timeout
}

func (e recalledError) Error() string { return e.text }

func (e recalledError) Unwrap() error {
	if e.failure == nil {
		return nil
	}
	return &sdk.Failure{Kind: sdk.FailureKind(e.failure.Kind), Message: e.failure.Message, ResetsAt: e.failure.ResetsAt}
}

func (r runner) clean(ctx context.Context) (err error) {
	defer r.stopServices(&err)
	if ctx.Err() != nil {
		// The stop that ended the run must not end its clean-up too. A kill still does.
		ctx, r.interrupted = context.WithoutCancel(ctx), nil
	}
	if r.cleaning = true; r.openQuestion() == 0 { // a clean-up that waits for a person can be stopped too
		r.unwinding = nil
	}
	finally := r.binding.Workflow.Finally
	return r.newAttempt(finally, state.Path(r.subflow, finally.Name), nil).run(ctx)
}
