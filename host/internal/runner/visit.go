package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/agent"
	"github.com/flow/flow/host/internal/journal"
	"github.com/flow/flow/host/internal/stage"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/launch"
	"github.com/flow/flow/internal/proc"
)

const defaultTimeout = time.Hour

// A visit takes one stage, or one branch, from its start to the record of its end.
type visit struct {
	runner runner
	*stage.Visit
	start  *event.StageStart
	result *stage.Result
	end    *event.StageEnd
}

func (r runner) newVisit(s *workflow.Stage) *visit {
	scope := r.scope(s)
	v := &visit{
		runner: r,
		Visit: &stage.Visit{
			Tools: r.Tools, Scope: scope, Path: state.Path(r.subflow, s.Name), Subflow: r.subflow,
			Concurrency: r.concurrency, Items: r.items,
		},
		start:  &event.StageStart{Kind: string(s.Kind), Visit: scope.Visit, Parent: r.subflow},
		result: &stage.Result{Fields: map[string]event.Value{}},
		end:    &event.StageEnd{Kind: string(s.Kind), Outcome: workflow.OK, Next: s.Next},
	}
	v.Stopped = v.stopped
	return v
}

func (v *visit) stopped() error {
	if request := v.runner.stopRequest(); request != nil {
		return &stageError{fmt.Errorf("%w at stage %q", request, v.Path)}
	}
	return nil
}

// hasItems is true of a for_each as a whole. Its timeout and allow_failure are each item's.
func (v *visit) hasItems() bool { return v.Stage.ForEach != nil && v.Item == nil }

// run runs the stage and records how it ended. An error is why its workflow fails.
func (v *visit) run(ctx context.Context) error {
	description, _ := v.Text(v.Stage.Description) // it was checked at launch, and is only for show
	v.start.Description = v.Redactor.Text(description)
	if err := v.Journal.Record(v.Path, v.start); err != nil {
		return err
	}

	err := v.work(ctx)
	if errors.Is(err, stage.ErrWaiting) {
		return err
	}
	if err != nil && v.cutShort(ctx, err) {
		return v.interrupted(context.Cause(ctx), err)
	}
	if err == nil && !v.start.Branch {
		err = v.apply()
	}
	if err != nil && !v.hasItems() {
		err = v.allow(err)
	}
	if err == nil && !v.start.Branch {
		err = v.route()
	}
	if _, named := errors.AsType[*stageError](err); named {
		return v.fail(err, false, err)
	} else if err != nil {
		return v.fail(err, false, &stageError{fmt.Errorf("stage %q failed: %w", v.Path, err)})
	}
	v.took(v.end)
	return v.Journal.Record(v.Path, v.end)
}

func (v *visit) took(end *event.StageEnd) {
	if v.Rehearsal != nil {
		v.Rehearsal.Took(v.runner.binding.Workflow, v.Stage, end)
	}
}

// A stageError names the stage where it arose, so the stages around that one add nothing to it.
type stageError struct{ error }

func (e *stageError) Unwrap() error { return e.error }

// work runs the stage with its services and within its timeout. From then on its expressions see its result.
func (v *visit) work(ctx context.Context) error {
	defer func() {
		v.end.Result, v.end.Ended = v.result.Fields, v.result.Ended
		v.end.Result["ok"] = journal.Small(true)
		v.Progress = progress{runner: v.runner, stage: v.Stage.Name, ending: v.end}
		v.Journal.View(func(s *state.State) { v.CostUSD, v.Unpriced = s.Ledger.CostUSD, s.Ledger.Unpriced })
	}()
	if v.Rehearsal != nil && !v.hasItems() {
		if fields, err := v.Rehearsal.Mock(v.Path, v.Stage); err != nil {
			return halt{err}
		} else if fields != nil {
			return v.Pretend(fields, v.result)
		}
	}
	ctx, release, err := v.serve(ctx)
	if err != nil {
		return err
	}
	defer release()
	if v.hasItems() {
		return v.runItems(ctx)
	}

	if v.Timeout, err = v.Duration(v.Stage.Timeout); err != nil {
		return err
	}
	asks := v.Stage.Gate != nil && v.Stage.Gate.Ask != nil
	if !asks && v.Stage.Kind != workflow.ParallelStage && v.Stage.Kind != workflow.SubflowStage {
		v.Timeout = cmp.Or(v.Timeout, defaultTimeout)
	}
	if v.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, v.Timeout, v.TimedOut())
		defer cancel()
	}
	switch v.Stage.Kind {
	case workflow.ParallelStage:
		return v.runParallel(ctx)
	case workflow.SubflowStage:
		return v.runSubflow(ctx)
	default:
		v.result, err = v.Run(ctx)
		return err
	}
}

// apply completes a gate's verdict, and evaluates set and move_to.
func (v *visit) apply() error {
	if v.Stage.Gate != nil {
		if err := v.judge(); err != nil {
			return err
		}
	}
	if v.end.MoveTo = v.result.MoveTo; v.end.MoveTo != "" {
		v.Dir = v.end.MoveTo
	}
	set := map[string]event.Value{}
	for _, assignment := range v.Stage.Set {
		var err error
		if set[assignment.Name], err = v.runner.store(v.Scope, assignment.Value); err != nil {
			return err
		}
	}
	if len(set) > 0 {
		v.end.Set = set
	}
	if v.Stage.MoveTo == nil {
		return nil
	}
	dir, err := v.Text(v.Stage.MoveTo)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(dir) {
		return v.Invalid(v.Stage.MoveTo, fmt.Errorf(`%q is not an absolute path; start it with "${run.dir}/"`, dir))
	}
	if err := stage.CheckDir(dir); err != nil {
		return v.Invalid(v.Stage.MoveTo, err)
	}
	v.Dir = filepath.Clean(dir)
	v.end.MoveTo = v.Dir
	return nil
}

func (v *visit) judge() (err error) {
	v.end.Result["accepted"] = journal.Small(!v.result.Rejected)
	if v.result.Rejected {
		if v.end.Feedback, err = v.feedback(v.Stage.Gate.Rejection, v.result.Feedback); err != nil {
			return err
		}
	}
	if v.end.Feedback != nil {
		v.end.Result["feedback"] = v.end.Feedback.Text
	}
	v.Judged = true
	return nil
}

// allow turns a failure into a result, if the stage allows failure and this one can be allowed.
func (v *visit) allow(failure error) error {
	allowed, err := v.Bool(v.Stage.AllowFailure)
	if err != nil || !allowed || v.runner.halts(failure) {
		return failure
	}
	v.end.Set = nil
	v.end.Result["ok"] = journal.Small(false)
	delete(v.end.Result, "output")
	v.end.Result["error"], err = v.Journal.StoreText(v.runner.message(failure))
	return err
}

func (v *visit) interrupted(cause, err error) error {
	if _, named := errors.AsType[*stageError](err); named {
		return v.fail(cause, true, err)
	}
	failure := fmt.Errorf("%w in stage %q", cause, v.Path)
	if !v.runner.halts(cause) {
		failure = fmt.Errorf("stage %q was cut short by a stage around it: %w", v.Path, cause)
	}
	if deaf, ok := errors.AsType[*launch.DeafError](err); ok {
		failure = fmt.Errorf("%w\n%w", failure, deaf)
	}
	return v.fail(cause, true, &stageError{errors.Join(failure, proc.SurvivorsIn(err))})
}

// fail records a stage that has no outcome, and returns the run's failure.
func (v *visit) fail(cause error, interrupted bool, failure error) error {
	v.took(nil)
	fail := &event.StageFail{
		Error:       v.runner.message(cause),
		Kind:        string(agent.FailureKind(cause)),
		Interrupted: interrupted,
		Log:         v.result.Log,
		Ended:       v.result.Ended,
	}
	if v.start.Branch && v.Item == nil {
		fail.Result = maps.Clone(v.result.Fields)
		delete(fail.Result, "ok")
		delete(fail.Result, "output")
	}
	return cmp.Or(v.Journal.Record(v.Path, fail), failure)
}
