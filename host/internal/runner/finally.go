package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/journal"
	"github.com/flow/flow/host/internal/state"
)

func (r runner) closing() (closing *state.Closing) {
	r.Journal.View(func(s *state.State) {
		if s.Closing != nil {
			closing = new(*s.Closing)
		}
	})
	return closing
}

// end records how the run ends, with the finally stage in between if there is one.
func (r runner) end(ctx context.Context, end *event.RunEnd) error {
	if r.Binding.Workflow.Finally == nil {
		return r.Journal.Record("", end)
	}
	if err := r.Journal.Record("", (*event.Closing)(end)); err != nil {
		return err
	}
	return r.close(ctx)
}

// close runs the finally stage, unless that has ended already. It can turn success into failure, never the reverse.
func (r runner) close(ctx context.Context) error {
	finally := r.Binding.Workflow.Finally
	if finally != nil && !r.closing().Done {
		if ctx.Err() != nil {
			// The stop that ended the run must not end its clean-up too. A kill still does.
			ctx = context.WithoutCancel(ctx)
		}
		if err := r.visit(ctx, finally); errors.Is(err, journal.ErrWrite) {
			return err
		}
	}
	closing := r.closing()
	end := closing.End
	if closing.Failure != "" {
		reason := fmt.Sprintf("%s\nthe finally stage failed: %s", end.Error, closing.Failure)
		end = event.RunEnd{Status: event.Failed, Error: strings.TrimSpace(reason)}
	}
	return r.Journal.Record("", &end)
}
