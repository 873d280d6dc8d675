// Package runner is the engine's loop: run a stage, evaluate its edges, record.
// It keeps nothing of its own between stages; the journal's state says what is next.
package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/stage"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/workflow"
)

type runner struct{ *stage.Tools }

// Run takes a launched run to its end, which it records, or to a question that
// waits. It returns an error only if the journal fails: a run that fails has not
// made Run fail.
func Run(ctx context.Context, tools *stage.Tools) error {
	r := runner{tools}
	if r.closing() != nil {
		return r.close(ctx)
	}
	var end *event.RunEnd
	err := r.loop(ctx)
	if errors.Is(err, stage.ErrWaiting) {
		return nil
	}
	if err == nil {
		end, err = r.succeed()
	}
	if err != nil {
		end = &event.RunEnd{Status: event.Failed, Error: r.message(err)}
	}
	return r.end(ctx, end)
}

// Stop fails a launched run without running any stage but its finally.
func Stop(ctx context.Context, tools *stage.Tools, cause error) error {
	r := runner{tools}
	if r.closing() != nil {
		return r.close(ctx)
	}
	return r.end(ctx, &event.RunEnd{Status: event.Failed, Error: r.message(cause)})
}

// loop runs stages until the workflow ends, or returns why the run does not.
func (r runner) loop(ctx context.Context) error {
	for {
		var position, failure string
		r.Journal.View(func(s *state.State) { position, failure = s.Position, s.Failure })
		if failure != "" {
			return errors.New(failure)
		}
		stop := context.Cause(ctx)
		if request := r.Journal.StopRequest(); stop == nil && request != nil {
			stop = request
		}
		switch {
		case stop != nil && position == workflow.End:
			return fmt.Errorf("%w after the last stage", stop)
		case stop != nil:
			return fmt.Errorf("%w before stage %q", stop, position)
		case position == workflow.End:
			return nil
		}
		if err := r.visit(ctx, r.Binding.Workflow.Stage(position)); err != nil {
			return err
		}
	}
}

// succeed evaluates the workflow's result.
func (r runner) succeed() (*event.RunEnd, error) {
	w, scope := r.Binding.Workflow, r.scope(nil)
	end := &event.RunEnd{Status: event.Succeeded}
	var err error
	if end.Result, err = r.store(scope, w.Result); err != nil {
		return nil, fmt.Errorf("the workflow's result failed: %w", err)
	}
	if w.Present != nil {
		if end.Present, err = r.store(scope, w.Present); err != nil {
			return nil, fmt.Errorf("the workflow's present failed: %w", err)
		}
	}
	return end, nil
}

// store evaluates an expression into a value for the journal.
func (r runner) store(scope *workflow.Scope, e *workflow.Expr) (event.Value, error) {
	encoded, err := scope.JSON(e)
	if err != nil {
		return event.Value{}, err
	}
	return r.Journal.StoreJSON(r.Redactor.JSON(encoded))
}

// message makes an error fit for the journal.
func (r runner) message(err error) string {
	const longest = 16 << 10
	text := r.Redactor.Text(err.Error())
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
