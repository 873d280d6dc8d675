package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/stage"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/proc"
)

// A Run is a workflow that is under way in this process.
type Run struct {
	id        string
	kill      func()
	interrupt context.CancelCauseFunc

	done    chan struct{} // closed once summary and err are set
	summary event.Summary
	err     error
}

// Interrupt is a cause for [Run.Stop], or for cancelling a run's context, that
// passes a signal on to the running command. Any other cause sends SIGTERM.
type Interrupt = proc.Interrupt

// run sets a launched run going with proceed, which is one of the runner's ways to take it on.
func (l *launcher) run(ctx context.Context, proceed func(context.Context, *stage.Tools) error) *Run {
	ctx, interrupt := context.WithCancelCause(ctx)
	r := &Run{id: l.Journal.ID(), kill: l.killProcesses, interrupt: interrupt, done: make(chan struct{})}
	go func() {
		for pause(ctx) {
			if request := l.Journal.StopRequest(); request != nil && request.Now {
				interrupt(request)
			}
		}
	}()
	go func() {
		defer close(r.done)
		defer l.Journal.Close()
		defer func() { r.err = errors.Join(r.err, l.endProcesses()) }()
		defer interrupt(nil)

		runErr := proceed(ctx, &l.Tools)
		r.summary, r.err = l.Journal.Summary()
		if runErr != nil {
			r.err = fmt.Errorf("at stage %q: %w", cmp.Or(r.summary.Stage, workflow.End), runErr)
			r.summary.Status, r.summary.Error, r.summary.Question = event.Failed, r.err.Error(), nil
		}
	}()
	return r
}

// ID returns the run's id.
func (r *Run) ID() string { return r.id }

// Wait returns once the run and all its processes have ended. A run that failed
// or waits is a summary with that status; an error means that the run's
// folder failed it, so that its end could not be recorded or its result not read back,
// or that a run which waits has left a process that cannot be ended.
func (r *Run) Wait() (event.Summary, error) {
	<-r.done
	return r.summary, r.err
}

// Stop interrupts the running stage, which gets a few seconds to end, and fails
// the run with cause, which may be nil. It does not wait.
func (r *Run) Stop(cause error) {
	if cause == nil {
		cause = errors.New("stopped")
	}
	r.interrupt(cause)
}

// Kill is Stop without the seconds of grace.
func (r *Run) Kill() {
	r.interrupt(errors.New("killed"))
	r.kill()
}
