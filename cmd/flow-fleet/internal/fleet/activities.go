package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

// A job is the work on one task. It outlives its activity, so that a run goes on while the server is away.
type job struct {
	order   string // its id
	cancel  context.CancelCauseFunc
	done    chan struct{}
	refusal error // set once it is done
}

// drive carries out a task, or joins the job that is doing so, and returns when the run rests.
func (w *Worker) drive(ctx context.Context, t task) (Outcome, error) {
	id := t.Submission.ID
	w.mu.Lock()
	j := w.jobs[id]
	if j == nil || j.order != t.Order.ID {
		j = w.begin(t)
	}
	w.mu.Unlock()

	run := &reading{history: w.history, id: id}
	err := beatUntil(ctx, j.done, func() {
		outcome, _ := run.outcome() // there may be no journal yet
		activity.RecordHeartbeat(ctx, progressOf(outcome.Summary))
	})
	if err != nil {
		return Outcome{}, err
	}
	w.mu.Lock()
	delete(w.jobs, id)
	w.mu.Unlock()
	return w.report(t, run, j.refusal), nil
}

// begin is called with mu held.
func (w *Worker) begin(t task) *job {
	ctx, cancel := context.WithCancelCause(context.Background())
	j := &job{order: t.Order.ID, cancel: cancel, done: make(chan struct{})}
	w.jobs[t.Submission.ID] = j
	go func() {
		defer close(j.done)
		defer cancel(nil)
		j.refusal = w.work(ctx, t)
	}()
	return j
}

func (w *Worker) report(t task, run *reading, refusal error) Outcome {
	outcome, err := run.final()
	if err != nil && (t.Seq > 0 || run.exists()) {
		// It has run here, so it keeps its place and is never started again elsewhere.
		outcome.Seq, outcome.Summary = max(1, t.Seq), event.Summary{
			ID: t.Submission.ID, Workflow: t.Submission.Workflow, Status: event.Failed, Error: err.Error(),
		}
	}
	if refusal != nil && outcome.Seq == 0 {
		outcome.Summary.Error = refusal.Error()
	}
	if refusal != nil && !errors.Is(refusal, errStopped) {
		outcome.Refusal = refusal.Error()
	}
	w.Log(fmt.Sprintf("run %s: %s %s", t.Submission.ID, cmp.Or(outcome.Summary.Status, event.Failed), outcome.Refusal))
	return outcome
}

// interrupt stops a run while a task of its is on this worker.
func (w *Worker) interrupt(ctx context.Context, id string, order Order) error {
	done := make(chan struct{})
	var stood event.Summary
	var stopErr error
	go func() { // a finally stage can take long
		defer close(done)
		stood, stopErr = w.stop(context.WithoutCancel(ctx), id, order)
	}()
	if err := beatUntil(ctx, done, func() { activity.RecordHeartbeat(ctx) }); err != nil {
		return err
	}
	if stopErr == nil && stood.Status == event.Running {
		return nil // and has the request
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.jobs[id] == nil {
		return errors.New("the task has yet to come") // the workflow gives up once the task has ended
	}
	w.jobs[id].cancel(stoppedEarly(order))
	return nil
}

func (w *Worker) stop(ctx context.Context, id string, order Order) (event.Summary, error) {
	return host.Stop(ctx, id, host.StopOptions{Options: w.options(Launch{}), Reason: order.Text, Now: order.Now})
}

var errStopped = errors.New("stopped")

func stoppedEarly(order Order) error {
	if order.Text == "" {
		return fmt.Errorf("%w while it was queued", errStopped)
	}
	return fmt.Errorf("%w (%s) while it was queued", errStopped, order.Text)
}

// beatUntil keeps an activity alive until done is closed.
func beatUntil(ctx context.Context, done <-chan struct{}, beat func()) error {
	for {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-activity.GetWorkerStopChannel(ctx):
			return errors.New("the worker has shut down")
		case <-time.After(500 * time.Millisecond):
			beat()
		}
	}
}
