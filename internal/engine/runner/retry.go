package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/agent"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/sdk"
)

// chooseAgent returns nothing unless the stage is an agent's. A fault in its settings comes from its job.
func (a attempt) chooseAgent() agent.Choice {
	if a.site.Block.Agent == nil || a.hasItems() {
		return agent.Choice{}
	}
	agents, err := a.site.Scope.Agents()
	if err != nil {
		return agent.Choice{}
	}
	return a.runner.tools.Agents.Runtimes.Choose(agents, a.runner.stage(a.site.Path).Work.Retries, a.runner.limits())
}

// setback returns nil unless err is the failure of the attempt's own agent.
func (a attempt) setback(err error) *agent.Setback {
	failure, ok := errors.AsType[*sdk.Failure](err)
	if !ok || a.choice.Agent == nil || a.runner.halts(err) {
		return nil
	}
	agents, _ := a.site.Scope.Agents() // the choice was made among them
	work := a.runner.stage(a.site.Path).Work
	work.HadHistory = work.HadHistory || a.runner.test != nil // a mock has no conversation to tell by
	return &agent.Setback{Failure: failure, Agents: agents, Choice: a.choice, Work: work, Limits: a.runner.limits()}
}

// retryAfter records the limit that a setback has met, if any. It returns errRetry if another attempt is to follow.
func (a attempt) retryAfter(setback agent.Setback, fail *event.StageFail) error {
	runtimes := a.runner.tools.Agents.Runtimes
	limit := &event.Limit{Account: runtimes.Account(a.choice.Agent), Until: setback.Failure.ResetsAt.UTC()}
	if limit.Until.After(time.Now()) && !limit.Until.Equal(setback.Limits[limit.Account]) {
		if err := a.runner.journal.Record(a.site.Path, limit); err != nil {
			return err
		}
	}
	if fail.Retry = runtimes.Retry(setback); fail.Retry == nil {
		return nil
	}
	return cmp.Or(a.runner.journal.Record(a.site.Path, fail), errRetry)
}

// withPause holds an agent's job back until the pause after a failure is over, and until its limit has ended.
func (a attempt) withPause(job stage.Job) stage.Job {
	return func(ctx context.Context) (stage.Result, error) {
		if !a.holdsStages() {
			defer clockOf(ctx).work()()
		}
		work := a.runner.stage(a.site.Path).Work
		var pause *event.Pause
		switch {
		case a.choice.Agent == nil, work.Answer != nil && len(work.Answer.Problems) == 0:
		case !a.choice.CanWait():
			return stage.Result{}, a.choice.LimitError()
		case !a.choice.LimitEnds.IsZero():
			pause = &event.Pause{
				Wait:   event.Wait{Reason: event.ForLimit, Until: a.choice.LimitEnds},
				Detail: a.choice.Agent.Runtime + " has reached its limit",
			}
		case work.Retries.NotBefore.After(time.Now()):
			pause = &event.Pause{
				Wait:   event.Wait{Reason: event.ForRetry, Until: work.Retries.NotBefore},
				Detail: fmt.Sprintf("%s has failed, and retry %d is next", a.choice.Agent.Runtime, work.Retries.Passing),
			}
		}
		if pause != nil {
			if err := a.pause(ctx, pause); err != nil {
				return stage.Result{}, err
			}
		}
		return job(ctx)
	}
}

// pause does nothing until the pause's end.
func (a attempt) pause(ctx context.Context, pause *event.Pause) error {
	r := a.runner
	if err := r.leaveCheckouts(); err != nil {
		return err
	}
	if err := r.journal.Record(a.site.Path, pause); err != nil {
		return err
	}
	if err := a.restUntil(ctx, pause.Wait.Until); err != nil {
		return err
	}
	return r.journal.Record(a.site.Path, &event.PauseEnd{Reason: pause.Wait.Reason})
}

// restUntil goes by the wall clock, so that a laptop's sleep counts too. It fails if the run is stopped meanwhile.
func (a attempt) restUntil(ctx context.Context, end time.Time) error {
	defer Rest(ctx)()
	for a.runner.test == nil {
		if request := a.runner.stopRequest(); request != nil {
			return &stageError{fmt.Errorf("%w at stage %q", request, a.site.Path)}
		}
		// Round drops the monotonic reading, which stands still while the machine sleeps.
		if !time.Now().Round(0).Before(end) {
			break
		}
		if !journal.Poll(ctx) {
			return context.Cause(ctx)
		}
	}
	return nil
}
