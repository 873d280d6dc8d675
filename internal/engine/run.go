package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/lang/config"
)

// A Run is a workflow that is under way in this process.
type Run struct {
	launcher  *Launcher
	interrupt context.CancelCauseFunc

	done    chan struct{} // closed once summary and err are set
	summary event.Summary
	err     error
}

// Proceed sets a launched run going. When ctx ends, the run is interrupted.
func (l *Launcher) Proceed(ctx context.Context) *Run { return l.start(ctx, l.runner().Proceed) }

// Stop has a launched run fail, without running any stage but the finally ones.
func (l *Launcher) Stop(ctx context.Context, cause error) *Run {
	run := l.runner()
	return l.start(ctx, func(ctx context.Context) error { return run.Stop(ctx, cause) })
}

// GiveUp has an opened run fail without another launch, for when its workflow cannot be bound.
func (l *Launcher) GiveUp(ctx context.Context, cause error) (*Run, error) {
	if err := l.Journal.Repair(); err != nil {
		return nil, err
	}
	l.Journal.OnEvent = l.options.OnEvent
	run := l.runner()
	return l.start(ctx, func(ctx context.Context) error { return run.Abandon(ctx, cause) }), nil
}

func (l *Launcher) start(ctx context.Context, proceed func(context.Context) error) *Run {
	ctx, interrupt := context.WithCancelCause(ctx)
	r := &Run{launcher: l, interrupt: interrupt, done: make(chan struct{})}
	var listening sync.WaitGroup
	listening.Go(func() {
		for journal.Poll(ctx) {
			if err := l.Journal.TakeMessages(false); err != nil {
				interrupt(err)
			}
			if request := l.Journal.StopRequest(); request != nil && request.Now {
				interrupt(request)
			}
		}
	})
	go func() {
		defer close(r.done)
		defer l.Journal.Close()
		defer func() { r.err = errors.Join(r.err, l.endProcesses()) }()

		runErr := proceed(ctx)
		interrupt(nil)
		listening.Wait()
		r.summary, r.err = l.Journal.Summary()
		if runErr != nil {
			r.err = fmt.Errorf("at stage %q: %w", cmp.Or(r.summary.Stage, config.End), runErr)
			r.summary.Status, r.summary.Error, r.summary.Question = event.Failed, r.err.Error(), nil
		}
	}()
	return r
}

// Wait returns once the run and all its processes have ended.
func (r *Run) Wait() (event.Summary, error) {
	<-r.done
	return r.summary, r.err
}

// Interrupt ends the running stages, with a few seconds of grace, and fails the run with cause.
func (r *Run) Interrupt(cause error) { r.interrupt(cause) }

// NoteSuspension records that the run is paused, until the returned function is called.
func (r *Run) NoteSuspension() (over func()) {
	// A run that has just ended takes no record, and one whose journal has failed finds that out by itself.
	records := r.launcher.Journal
	_ = records.Record("", &event.Pause{Wait: event.Wait{Reason: event.ForContinue}, Detail: "flow is suspended"})
	return func() { _ = records.Record("", &event.PauseEnd{Reason: event.ForContinue}) }
}

// Kill is Interrupt without the grace.
func (r *Run) Kill() {
	r.interrupt(errors.New("killed"))
	tools := r.launcher.tools
	if tools.Pool.Kill(); tools.Publisher != nil {
		tools.Publisher.Kill()
	}
}
