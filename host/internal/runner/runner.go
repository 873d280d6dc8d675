// Package runner is the engine's loop: run a stage, evaluate its edges, record.
// It keeps nothing of its own between stages; the journal's state says what is next.
// A subflow is the same loop in another frame, and a branch is a visit without edges.
package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/agent"
	"github.com/flow/flow/host/internal/stage"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/preview/publish"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/fault"
)

// A runner takes one workflow to its end: the run's own, or a subflow.
type runner struct {
	*stage.Tools
	binding     *workflow.Binding
	subflow     string // its path; empty for the run's own
	items       string // see [stage.Visit]
	services    *stage.Services
	concurrency int // how many stages can be at work at once, counting the branches around it

	interrupted <-chan struct{} // the whole run, as against a stage that has timed out
	// unwinding is why a run without a process is being stopped. Its open subflows are entered only to be closed.
	unwinding error
	cleaning  bool // in a finally stage, which no request to stop holds back
}

func newRunner(ctx context.Context, tools *stage.Tools) runner {
	return runner{
		Tools: tools, binding: tools.Binding, services: &stage.Services{}, concurrency: 1, interrupted: ctx.Done(),
	}
}

// Run takes a launched run to its end, which it records, or to a question that
// waits. It returns an error only if the journal fails: a run that fails has not
// made Run fail.
func Run(ctx context.Context, tools *stage.Tools) error { return Stop(ctx, tools, nil) }

// Stop fails a launched run without running any stage but the finally ones.
func Stop(ctx context.Context, tools *stage.Tools, cause error) error {
	r := newRunner(ctx, tools)
	r.unwinding = cause
	end, err := r.run(ctx)
	if errors.Is(err, stage.ErrWaiting) {
		return nil
	}
	if err != nil {
		end = event.RunEnd{Status: event.Failed, Error: r.message(err)}
	}
	return RecordEnd(ctx, tools, &end)
}

// RecordEnd records a run's end. Its producers are ended and its previews put in order first,
// since no resume follows a success.
func RecordEnd(ctx context.Context, tools *stage.Tools, end *event.RunEnd) error {
	if tools.Publisher != nil {
		if err := tools.Publisher.Close(); err != nil {
			*end = event.RunEnd{Status: event.Failed, Error: strings.TrimSpace(end.Error + "\n" + err.Error())}
		}
	}
	// A session that stays active misleads nobody for long, so this cannot fail the run.
	_ = publish.StopAll(context.WithoutCancel(ctx), tools.Journal.PreviewsDir())
	return tools.Journal.Record("", end)
}

// run returns how the workflow has succeeded, or why it has not.
func (r runner) run(ctx context.Context) (end event.RunEnd, err error) {
	if r.closing() != nil {
		return r.close(ctx)
	}
	if err = r.loop(ctx); err == nil {
		end, err = r.succeed()
	}
	if r.unwinding != nil {
		err = halt{r.unwinding}
	}
	if r.binding.Workflow.Finally == nil || errors.Is(err, stage.ErrWaiting) {
		return end, err
	}
	closing := &event.Closing{RunEnd: end}
	if err != nil {
		closing.RunEnd = event.RunEnd{Status: event.Failed, Error: r.message(err)}
		closing.Halted = r.subflow != "" && r.halts(err)
	}
	if err := r.Journal.Record(r.subflow, closing); err != nil {
		return end, err
	}
	return r.close(ctx)
}

// loop runs stages until the workflow ends, or returns why it does not.
func (r runner) loop(ctx context.Context) (err error) {
	defer r.stopServices(&err)
	for {
		var position, failure string
		r.view(func(f *state.Frame) { position, failure = f.Position, f.Failure })
		if failure != "" {
			return errors.New(failure)
		}
		path := state.Path(r.subflow, position)
		switch stop := r.stopBefore(ctx, path); {
		case position == workflow.End && (stop == nil || r.subflow != ""):
			return nil
		case position == workflow.End:
			return fmt.Errorf("%w after the last stage", stop)
		case stop != nil:
			return stoppedBefore(path, stop)
		}
		if err := r.newVisit(r.binding.Workflow.Stage(position)).run(ctx); err != nil {
			return err
		}
	}
}

func (r runner) view(read func(*state.Frame)) {
	r.Journal.View(func(s *state.State) { read(s.FrameAt(r.subflow)) })
}

// stopBefore returns why a stage or a branch must not start.
func (r runner) stopBefore(ctx context.Context, path string) error {
	if r.unwinding != nil {
		var open bool
		if r.Journal.View(func(s *state.State) { open = s.HasOpenSubflow(path) }); open {
			return nil
		}
		return halt{r.unwinding}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return r.stopRequest()
}

// stopRequest returns the request of another process, if there is one that counts here.
func (r runner) stopRequest() error {
	if request := r.Journal.StopRequest(); request != nil && !r.cleaning {
		return halt{request}
	}
	return nil
}

func stoppedBefore(path string, cause error) error {
	return &stageError{fmt.Errorf("%w before stage %q", cause, path)}
}

// A halt is a failure that ends the run, whatever allow_failure says.
type halt struct{ error }

func (h halt) Unwrap() error { return h.error }

func (r runner) halts(err error) bool {
	select {
	case <-r.interrupted:
		return true
	default:
		_, halted := errors.AsType[halt](err)
		_, overBudget := errors.AsType[*agent.BudgetError](err)
		return halted || overBudget || fault.Is(err)
	}
}

// succeed evaluates the workflow's result.
func (r runner) succeed() (end event.RunEnd, err error) {
	w, scope := r.binding.Workflow, r.scope(nil)
	end.Status = event.Succeeded
	if end.Result, err = r.store(scope, w.Result); err != nil {
		return end, fmt.Errorf("the workflow's result failed: %w", err)
	}
	if w.Present != nil && r.subflow == "" {
		if end.Present, err = r.store(scope, w.Present); err != nil {
			return end, fmt.Errorf("the workflow's present failed: %w", err)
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
func (r runner) message(err error) string { return r.Redactor.Clip(err.Error(), 16<<10) }
