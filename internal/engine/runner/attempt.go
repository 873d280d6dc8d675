package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/agent"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/proc"
)

// An attempt takes one stage, or one branch, from the record of its start to that of its end or its failure.
type attempt struct {
	runner runner
	site   stage.Site
	branch *branch      // nil unless the stage is one
	choice agent.Choice // of an agent stage
	// worktree is the directory in which a branch works, once it is in a worktree of its own.
	worktree string
	// worked is how long the attempts at this visit have worked in this launch. One timeout covers them all.
	worked *time.Duration
}

func (r runner) newAttempt(block *config.Stage, path string, b *branch) attempt {
	moment := r.moment(block)
	site := stage.Site{
		Tools: r.tools, Block: block, Path: path, Subflow: r.subflow, Items: r.items,
		CallsSince: r.callsSince(block.Name), Verdict: r.stage(path).Work.Verdict,
	}
	for _, feedback := range r.waitingFeedback() {
		site.FeedbackImages = append(site.FeedbackImages, feedback.Images...)
	}
	if b != nil {
		moment.Item = b.item
		if b.item != nil && b.item.Key == nil {
			site.Items += "-" + b.item.Digest()[:8]
		}
	}
	site.Scope = r.binding.At(moment)
	a := attempt{runner: r, site: site, branch: b, worked: new(time.Duration)}
	a.choice = a.chooseAgent()
	a.site.Agent, a.site.Repeated = a.choice.Index, r.stage(path).NextAttempt() > 1
	a.site.Ask, a.site.Contributions = a.askPerson, a.contributions
	return a
}

// job returns the stage's work inside all that every kind shares. The first wrapper is the outermost.
func (a attempt) job() stage.Job {
	return a.withPause(a.withMock(a.withServices(a.withWorktree(attempt.placedJob))))
}

// placedJob is the part of the job that depends on the directory in which the stage works.
func (a attempt) placedJob() stage.Job { return a.withCheckpoints(a.withTimeout(a.work)) }

func (a attempt) work(ctx context.Context) (stage.Result, error) {
	switch {
	case a.hasItems():
		return stage.Result{}, a.runItems(ctx)
	case a.site.Block.Kind == config.ParallelStage:
		return stage.Result{}, a.runParallel(ctx)
	case a.site.Block.Kind == config.SubflowStage:
		return a.runSubflow(ctx)
	case a.site.Block.Kind == config.WaitStage:
		return a.wait(ctx, stage.Run)
	}
	return stage.Run(ctx, a.site)
}

// hasItems is true of a for_each as a whole. Its mock, timeout and allow_failure are each item's.
func (a attempt) hasItems() bool { return a.site.Block.ForEach != nil && a.site.Scope.Item == nil }

// holdsStages is true of a stage whose work is to run others.
func (a attempt) holdsStages() bool {
	return a.hasItems() || a.site.Block.Kind == config.ParallelStage || a.site.Block.Kind == config.SubflowStage
}

// errRetry is an attempt that has failed, and that another is to follow.
var errRetry = errors.New("another attempt follows")

// run makes this attempt, and the retries that follow it. An error is why its workflow fails.
func (a attempt) run(ctx context.Context) error {
	for {
		if err := a.runOnce(ctx); !errors.Is(err, errRetry) {
			return err
		}
		if cause := a.runner.stopBefore(ctx, a.site.Path); cause != nil {
			return stoppedBefore(a.site.Path, cause)
		}
		worked := a.worked
		a = a.runner.newAttempt(a.site.Block, a.site.Path, a.branch)
		a.worked = worked
	}
}

// runOnce makes the attempt, and records how it ended.
func (a attempt) runOnce(ctx context.Context) error {
	runs, err := a.decide()
	if err := a.runner.journal.Record(a.site.Path, a.start(runs)); err != nil {
		return err
	}
	var result stage.Result
	if runs != nil && !*runs {
		return a.skip()
	} else if err == nil {
		result, err = a.job()(ctx)
	}
	if errors.Is(err, errWaiting) {
		return err
	}
	if err != nil && a.cutShort(ctx, err) {
		return a.interrupt(result, context.Cause(ctx), err)
	}
	if setback := a.setback(err); setback != nil {
		if err := a.retryAfter(*setback, failureOf(result, err)); err != nil {
			return err
		}
		if setback.EndsRun() {
			err = halt{err}
		}
	}
	end, err := a.conclude(result, err)
	if _, named := errors.AsType[*stageError](err); named {
		return a.fail(result, err, false, err)
	} else if err != nil {
		return a.fail(result, err, false, &stageError{fmt.Errorf("stage %q failed: %w", a.site.Path, err)})
	}
	a.tellTest(end)
	return a.runner.journal.Record(a.site.Path, end)
}

func (a attempt) start(when *bool) *event.StageStart {
	description, _ := a.site.Scope.Text(a.site.Block.Description) // it was checked at launch, and is only for show
	start := &event.StageStart{
		Kind:        string(a.site.Block.Kind),
		Visit:       a.site.Scope.Visit,
		Attempt:     a.runner.stage(a.site.Path).NextAttempt(),
		Description: description,
		When:        when,
		Parent:      a.site.Subflow,
	}
	if a.choice.Agent != nil {
		start.Fallback = a.choice.Agent.Fallback
	}
	if b := a.branch; b != nil {
		if start.Parent, start.Branch = b.parent, true; b.item != nil {
			start.Item = &event.Item{Index: b.index, Key: b.item.Key}
		}
	}
	return start
}

// A stageError names the stage where it arose, so the stages around that one add nothing to it.
type stageError struct{ error }

func (e *stageError) Unwrap() error { return e.error }

// interrupt records an attempt that failed with err because its context had ended with cause.
func (a attempt) interrupt(result stage.Result, cause, err error) error {
	if _, named := errors.AsType[*stageError](err); named {
		return a.fail(result, cause, true, err)
	}
	failure := fmt.Errorf("%w in stage %q", cause, a.site.Path)
	if !a.runner.halts(cause) {
		failure = fmt.Errorf("stage %q was cut short by a stage around it: %w", a.site.Path, cause)
	}
	if deaf, ok := errors.AsType[*launch.IgnoredStopError](err); ok {
		failure = fmt.Errorf("%w\n%w", failure, deaf)
	}
	return a.fail(result, cause, true, &stageError{errors.Join(failure, proc.SurvivorsIn(err))})
}

// fail records an attempt that has no outcome, and returns the failure of its workflow.
func (a attempt) fail(result stage.Result, cause error, interrupted bool, failure error) (err error) {
	a.tellTest(nil)
	fail := failureOf(result, cause)
	fail.Interrupted = interrupted
	if a.branch != nil && a.branch.item == nil { // its parallel block may yet allow the failure
		delete(result.Fields, "output")
		if fail.Result, err = a.runner.journal.StoreAll(result.Fields); err != nil {
			return err
		}
	}
	return cmp.Or(a.runner.journal.Record(a.site.Path, fail), failure)
}

func failureOf(result stage.Result, cause error) *event.StageFail {
	return &event.StageFail{
		Error: cause.Error(), Kind: string(agent.FailureKind(cause)), Log: result.Log, Ended: result.LeftoverProcesses,
	}
}
