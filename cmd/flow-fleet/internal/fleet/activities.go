package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/flow/flow/host/event"
)

// A job is the work on one task. It outlives its activity, so that a run goes on while the server is away.
type job struct {
	number  int // its task's
	cancel  context.CancelCauseFunc
	done    chan struct{}
	refusal error // set once it is done
}

// claim changes nothing that lasts, so it is the one activity that can safely go to any worker.
func (w *Worker) claim(_ context.Context, id string) (string, error) {
	w.slots.promise(id)
	return w.Name, nil
}

// drive carries out a task, or joins the job that is doing so, and returns when the run rests.
func (w *Worker) drive(ctx context.Context, t task) (Outcome, error) {
	t.retried = activity.GetInfo(ctx).Attempt > 1
	if err := checkCurrent(ctx, t); err != nil {
		return Outcome{}, err
	}
	j := w.jobFor(t)
	run, beats := w.reading(t.Submission.ID), newPulse(time.Now(), activity.GetInfo(ctx).HeartbeatTimeout)
	for {
		select {
		case <-j.done:
			return w.report(t, run, j.refusal), nil
		case <-ctx.Done():
			return Outcome{}, ctx.Err()
		case <-activity.GetWorkerStopChannel(ctx):
			return Outcome{}, errors.New("the worker has shut down")
		case <-time.After(500 * time.Millisecond):
			outcome, _ := run.outcome() // there may be no journal yet
			if beats.due(time.Now(), outcome.Summary) {
				activity.RecordHeartbeat(ctx, progressOf(outcome.Summary))
			}
		}
	}
}

// checkCurrent keeps a worker that comes back from going on with a run that has been stopped
// meanwhile. Temporal answers a query only after the workflow has read the signals before it.
func checkCurrent(ctx context.Context, t task) error {
	var current int
	answer, err := activity.GetClient(ctx).QueryWorkflow(ctx, t.Submission.ID, "", taskQuery)
	if err == nil {
		err = answer.Get(&current)
	}
	if err == nil && current > t.Number {
		return errors.New("this task was cancelled by a request to stop the run")
	}
	return err
}

// jobFor begins a job, unless the run has one for this task or a later one.
func (w *Worker) jobFor(t task) *job {
	w.mu.Lock()
	defer w.mu.Unlock()
	earlier := w.jobs[t.Submission.ID]
	if earlier != nil && earlier.number >= t.Number {
		return earlier
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	j := &job{number: t.Number, cancel: cancel, done: make(chan struct{})}
	w.jobs[t.Submission.ID] = j
	go func() {
		defer close(j.done)
		defer cancel(nil)
		if t.Order.Verb == Stop {
			j.refusal = w.stop(t, earlier)
		} else {
			j.refusal = w.work(ctx, t)
		}
	}()
	return j
}

func (w *Worker) report(t task, run *reading, refusal error) Outcome {
	id := t.Submission.ID
	outcome, err := run.final()
	switch {
	case err != nil && (t.Seq > 0 || run.found || w.hasLaunched(id)):
		// It has run here, so it keeps its place and is never started again.
		outcome.Seq = max(1, t.Seq)
		outcome.Summary = event.Summary{ID: id, Workflow: t.Submission.Workflow, Status: event.Failed, Error: err.Error()}
	case err != nil:
		outcome.Summary = event.Summary{Status: event.Failed, Error: cmp.Or(refusal, err).Error()}
	}
	if refusal != nil && !errors.Is(refusal, errStopped) {
		outcome.Refusal = refusal.Error()
	}
	w.Log(fmt.Sprintf("run %s: %s %s", id, outcome.Summary.Status, outcome.Refusal))
	return outcome
}
