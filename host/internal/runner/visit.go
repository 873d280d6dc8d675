package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/agent"
	"github.com/flow/flow/host/internal/journal"
	"github.com/flow/flow/host/internal/stage"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/launch"
)

const defaultTimeout = time.Hour

// A visit takes one stage from its start to the record of its end.
type visit struct {
	runner runner
	*stage.Visit
	result *stage.Result
	end    *event.StageEnd
}

// visit runs a stage and records how it ended. An error is why the run fails.
func (r runner) visit(ctx context.Context, s *workflow.Stage) error {
	v := &visit{
		runner: r,
		Visit:  &stage.Visit{Tools: r.Tools, Scope: r.scope(s), Path: s.Name},
		result: &stage.Result{Fields: map[string]event.Value{}},
		end:    &event.StageEnd{Kind: string(s.Kind), Outcome: workflow.OK, Next: s.Next},
	}
	description, _ := v.Text(s.Description) // it was checked at launch, and is only for show
	start := &event.StageStart{Kind: v.end.Kind, Visit: v.Scope.Visit, Description: r.Redactor.Text(description)}
	if err := r.Journal.Record(v.Path, start); err != nil {
		return err
	}

	err := v.work(ctx)
	if errors.Is(err, stage.ErrWaiting) {
		return err
	}
	if err != nil && ctx.Err() != nil {
		return v.interrupted(context.Cause(ctx), err)
	}
	if err == nil {
		err = v.apply()
	}
	if err != nil {
		err = v.allow(err)
	}
	if err == nil {
		err = v.route()
	}
	if err != nil {
		return v.fail(err, false, fmt.Errorf("stage %q failed: %w", v.Path, err))
	}
	return r.Journal.Record(v.Path, v.end)
}

// work runs the stage within its timeout. From then on its expressions see its result.
func (v *visit) work(ctx context.Context) (err error) {
	defer func() {
		v.end.Result, v.end.Ended = v.result.Fields, v.result.Ended
		v.end.Result["ok"] = journal.Small(true)
		v.Progress = progress{journal: v.Journal, stage: v.Stage.Name, ending: v.end}
		v.Journal.View(func(s *state.State) { v.CostUSD = s.Ledger.CostUSD })
	}()
	if v.Timeout, err = v.Duration(v.Stage.Timeout); err != nil {
		return err
	}
	if v.Stage.Gate == nil || v.Stage.Gate.Ask == nil {
		v.Timeout = cmp.Or(v.Timeout, defaultTimeout)
	}
	if v.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, v.Timeout, v.TimedOut())
		defer cancel()
	}
	v.result, err = v.Run(ctx)
	return err
}

// apply completes a gate's verdict, and evaluates set and move_to.
func (v *visit) apply() error {
	if v.Stage.Gate != nil {
		if err := v.judge(); err != nil {
			return err
		}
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
	_, overBudget := errors.AsType[*agent.BudgetError](failure)
	allowed, err := v.Bool(v.Stage.AllowFailure)
	if err != nil || !allowed || overBudget || errors.Is(failure, journal.ErrWrite) {
		return failure
	}
	v.end.Set = nil
	v.end.Result["ok"] = journal.Small(false)
	delete(v.end.Result, "output")
	v.end.Result["error"], err = v.Journal.StoreText(v.runner.message(failure))
	return err
}

func (v *visit) interrupted(cause, err error) error {
	failure := fmt.Errorf("%w in stage %q", cause, v.Path)
	if deaf, ok := errors.AsType[*launch.DeafError](err); ok {
		failure = fmt.Errorf("%w\n%w", failure, deaf)
	}
	return v.fail(cause, true, failure)
}

// fail records a stage that has no outcome, and returns the run's failure.
func (v *visit) fail(cause error, interrupted bool, failure error) error {
	fail := &event.StageFail{
		Error:       v.runner.message(cause),
		Kind:        string(agent.FailureKind(cause)),
		Interrupted: interrupted,
		Log:         v.result.Log,
		Ended:       v.result.Ended,
	}
	return cmp.Or(v.Journal.Record(v.Path, fail), failure)
}
