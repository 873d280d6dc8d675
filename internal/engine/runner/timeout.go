package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flow/flow/internal/engine/agent"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

const defaultTimeout = time.Hour

// withTimeout ends a job that passes the stage's timeout. A wait keeps its own time, by the wall clock.
func (a attempt) withTimeout(job stage.Job) stage.Job {
	if a.hasItems() || a.site.Block.Wait != nil {
		return job
	}
	return func(ctx context.Context) (stage.Result, error) {
		timeout, err := a.timeout()
		if err != nil {
			return stage.Result{}, err
		} else if timeout == 0 {
			return job(ctx)
		}
		message := fmt.Sprintf("timed out after %v; a longer timeout on the stage gives it more time", timeout)
		timedOut := &sdk.Failure{Kind: sdk.Timeout, Message: message}
		timer := proc.NewTimer(ctx, timeout-*a.worked, timedOut)
		defer timer.Close()
		result, err := job(withClock(timer, a.holdsStages()))
		*a.worked = timeout - timer.Left()
		// A run waits for a person without a process, so only the journal can tell that the answer came too late.
		if err == nil && a.runner.stage(a.site.Path).Work.Waited > timeout {
			return stage.Result{}, timedOut
		}
		return result, err
	}
}

// timeout returns zero if there is none. A stage that waits for a person or for other stages has none by default.
func (a attempt) timeout() (time.Duration, error) {
	block := a.site.Block
	timeout, err := a.site.Scope.Duration(block.Timeout)
	asks := block.Gate != nil && block.Gate.Ask != nil
	if asks || a.holdsStages() {
		return timeout, err
	}
	return cmp.Or(timeout, defaultTimeout), err
}

// cutShort says whether a failure is due to the end of ctx, which is that of the run or of a stage
// around this one. A flow that was suspended can hear of a stage's own failure after that stage's
// deadline. Work that had not ended by the deadline fails with a timeout, so any other failure stands.
func (a attempt) cutShort(ctx context.Context, failure error) bool {
	if !proc.Expired(ctx) {
		return ctx.Err() != nil
	}
	if agent.FailureKind(failure) == sdk.Timeout || errors.Is(failure, context.Cause(ctx)) {
		return true
	}
	// A subflow's finally stage runs past the deadline, and leaves only the text of what went before.
	_, named := errors.AsType[*stageError](failure)
	return a.site.Block.Kind == config.SubflowStage && !named
}
