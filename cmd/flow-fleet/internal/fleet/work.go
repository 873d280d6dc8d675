package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/notify"
)

// work does what is left of a task, which the journal says, and returns why not if it is refused.
func (w *Worker) work(ctx context.Context, t task) error {
	id := t.Submission.ID
	release, err := w.slots.take(ctx, id)
	if err != nil {
		return err
	}
	defer release()

	w.awaitRest(ctx, id)
	options := w.options()
	notifier := notify.Attach(&options, w.Notify)
	run, err := w.launch(ctx, t, options)
	if err != nil && t.Seq == 0 && ctx.Err() == nil { // whoever has submitted it may have left long ago
		failed := event.Summary{
			ID: id, Workflow: t.Submission.Workflow, Labels: t.Submission.Labels, Status: event.Failed, Error: err.Error(),
		}
		if err := notifier.Tell(failed); err != nil {
			w.Log(fmt.Sprintf("run %s: %v", id, err))
		}
	}
	if run == nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	summary, err := notifier.Wait(run)
	if failure := notify.Failure(summary.Folder); failure != "" && w.Notify != "" {
		w.Log(fmt.Sprintf("run %s: %s", id, failure))
	}
	return err
}

// awaitRest waits out somebody who is running the run by hand.
func (w *Worker) awaitRest(ctx context.Context, id string) {
	for _, err := range w.history.Follow(ctx, id) {
		if err != nil {
			return // the next read finds out why
		}
	}
}

// launchMark is a file that tells a run whose folder has been removed from one that has yet to start.
func (w *Worker) launchMark(id string) string {
	return filepath.Join(w.Dir, "checkouts", id+".launched")
}

func (w *Worker) hasLaunched(id string) bool {
	_, err := os.Stat(w.launchMark(id))
	return err == nil
}

// launch returns no run if an earlier try has left nothing to do.
func (w *Worker) launch(ctx context.Context, t task, base host.Options) (*host.Run, error) {
	id, order, options := t.Submission.ID, t.Order, t.Order.addTo(base)
	run := w.reading(id)
	now, err := run.outcome()
	answers, verdict := order.Verb == Approve || order.Verb == Reject, run.verdicts[t.Question]
	switch status := now.Summary.Status; {
	case t.Seq == 0 && !run.found && !w.hasLaunched(id):
		return w.start(ctx, t, base)
	case err != nil:
		return nil, err
	case answers && status == event.Waiting && now.Question == t.Question:
		w.Log(fmt.Sprintf("run %s: going on with the answer", id))
		given := event.Verdict{
			Approved: order.Verb == Approve, Feedback: order.Text, Question: t.Question, Via: event.ViaFleet,
		}
		return host.Answer(ctx, id, given, options)
	case order.Verb == Resume && (now.Seq == t.Seq || !t.retried):
		w.Log(fmt.Sprintf("run %s: resuming", id))
		return host.Resume(ctx, id, host.ByPerson(options, host.KeepCopy))
	case !t.retried, answers && (verdict == nil || verdict.Approved != (order.Verb == Approve)):
		return nil, errors.New("the run is no longer waiting at that question, so the answer was not used")
	case status == event.Crashed:
		// Nobody has asked for this, so it grants and forgives nothing.
		w.Log(fmt.Sprintf("run %s: resuming after a crash", id))
		return host.Resume(ctx, id, host.ResumeOptions{Options: base, Changes: host.KeepCopy})
	}
	return nil, nil
}

func (w *Worker) start(ctx context.Context, t task, base host.Options) (*host.Run, error) {
	s := t.Submission
	w.Log(fmt.Sprintf("run %s: starting %s at %.12s of %s", s.ID, s.File, s.Commit, s.Repo))
	if !filepath.IsLocal(s.ID) || filepath.Base(s.ID) != s.ID || s.ID == "." {
		return nil, fmt.Errorf("%q cannot be a run's id", s.ID)
	}
	// A try that was cut short before the launch has done no work in either.
	dir := filepath.Join(w.Dir, "checkouts", s.ID)
	if err := errors.Join(os.RemoveAll(dir), os.RemoveAll(filepath.Join(w.RunsDir(), s.ID))); err != nil {
		return nil, err
	}
	run, err := w.startIn(ctx, dir, t, base)
	if err != nil {
		os.RemoveAll(dir)
	}
	return run, err
}

func (w *Worker) startIn(ctx context.Context, dir string, t task, base host.Options) (*host.Run, error) {
	s, later := t.Submission, t.Order.Launch
	if err := w.clone(ctx, s.Source, dir); err != nil {
		return nil, err
	}
	loaded, err := host.Load(filepath.Join(dir, s.File))
	if err != nil {
		return nil, err
	}
	options := host.StartOptions{Options: s.addTo(base), ID: s.ID, Dir: dir, Input: map[string]eval.Given{}}
	options.MaxCostUSD, options.Labels = cmp.Or(later.MaxCostUSD, s.MaxCostUSD), map[string]string{}
	options.MaxTokens = cmp.Or(later.MaxTokens, s.MaxTokens)
	maps.Copy(options.Labels, s.Labels)
	maps.Copy(options.Labels, later.Labels)
	options.OnEvent = func(e event.Event) {
		if e.Seq == 1 { // and so before any stage
			_ = os.WriteFile(w.launchMark(s.ID), nil, 0o600) // a disk that fails this fails the journal too
		}
		if base.OnEvent != nil {
			base.OnEvent(e)
		}
	}
	for name, value := range s.Input {
		options.Input[name] = eval.FromJSON(value)
	}
	return host.Start(ctx, loaded, options)
}

func (w *Worker) options() host.Options {
	return host.Options{Executable: w.Executable, RunsDir: w.RunsDir()}
}

func (l Launch) addTo(options host.Options) host.Options {
	options.MaxCostUSD, options.MaxTokens, options.Labels = l.MaxCostUSD, l.MaxTokens, l.Labels
	return options
}
