// Package runner is the engine's loop: attempt a stage, evaluate its edges, record how it ended.
//
// It keeps nothing of its own between stages, since the journal's state says what
// is next. A subflow is the same loop in another frame, and a branch is a stage
// without edges.
package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/agent"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/preview/publish"
	"github.com/flow/flow/sdk"
)

// A Run is all that a launched run needs to go on.
type Run struct {
	Binding *eval.Binding // of the run's own workflow
	Journal *journal.Journal
	Tools   *stage.Tools
	Ask     Asker // nil if no person is at hand
	Test    Test  // nil outside flow test
}

// A runner takes one workflow to its end: the run's own, or a subflow. A subflow gets a changed copy.
type runner struct {
	journal *journal.Journal
	tools   *stage.Tools
	ask     Asker
	test    Test
	commits bool // the run has a commit stage
	// confines says that some of the run's programs are kept in the sandbox.
	confines bool

	binding  *eval.Binding
	subflow  string // its path; empty for the run's own workflow
	services *stage.Services
	items    string // as in [stage.Site]

	// interrupted is closed when the whole run is, as against one stage that has timed out.
	interrupted <-chan struct{}
	// unwinding is why a run without a process is being stopped. Its open subflows are entered only to be closed.
	unwinding error
	// cleaning is set inside a finally stage, which no request to stop holds back.
	cleaning bool
}

func (run Run) newRunner(ctx context.Context) runner {
	return runner{
		journal: run.Journal, tools: run.Tools, ask: run.Ask, test: run.Test, commits: run.Binding.Plan.Git.Commits,
		binding: run.Binding, services: &stage.Services{}, interrupted: ctx.Done(), confines: run.Binding.Plan.Confines(),
	}
}

// Proceed takes the run to its end, which it records, or to a question that waits.
// It returns an error only if the journal fails, and not for a run that fails.
func (run Run) Proceed(ctx context.Context) error { return run.Stop(ctx, nil) }

// Stop fails the run without running any stage but the finally ones.
func (run Run) Stop(ctx context.Context, cause error) error {
	r := run.newRunner(ctx)
	r.unwinding = cause
	r.unwinding = errors.Join(cause, r.beginCheckpoints())
	end, err := r.run(ctx)
	if errors.Is(err, errWaiting) {
		return nil
	}
	if err := r.leaveCheckouts(); err != nil {
		return err
	}
	if err != nil {
		present, markdown := end.Present, end.Markdown // set if only the finally stage has failed
		end = failedEnd(err)
		end.Present, end.Markdown = present, markdown
	}
	return run.recordEnd(ctx, end)
}

// Abandon fails the run without running any stage at all, so it needs no Binding.
func (run Run) Abandon(ctx context.Context, cause error) error {
	return run.recordEnd(ctx, failedEnd(cause))
}

func failedEnd(cause error) event.RunEnd {
	end := event.RunEnd{Status: event.Failed, Error: cause.Error()}
	if failure, ok := errors.AsType[*sdk.Failure](cause); ok {
		end.Failure = agent.FailureOf(failure)
	}
	return end
}

// recordEnd first ends the run's producers and puts its previews in order, since no resume follows a success.
func (run Run) recordEnd(ctx context.Context, end event.RunEnd) error {
	if run.Tools.Publisher != nil {
		if err := run.Tools.Publisher.Close(); err != nil {
			end = event.RunEnd{Status: event.Failed, Error: strings.TrimSpace(end.Error + "\n" + err.Error())}
		}
	}
	// A session that stays active misleads nobody for long, so this cannot fail the run.
	_ = publish.StopAll(context.WithoutCancel(ctx), run.Journal.PreviewsDir())
	return run.Journal.Record("", &end)
}

// run returns how the workflow has succeeded, or why it has not.
func (r runner) run(ctx context.Context) (end event.RunEnd, err error) {
	if r.closing() != nil {
		return r.close(ctx)
	}
	if err = r.loop(ctx); err == nil {
		end, err = r.succeed()
	}
	if r.unwinding != nil {
		err = halt{r.unwinding}
	}
	if r.binding.Workflow.Finally == nil || errors.Is(err, errWaiting) {
		return end, err
	}
	closing := &event.Closing{RunEnd: end}
	if err != nil {
		closing.RunEnd, closing.Halted = failedEnd(err), r.subflow != "" && r.halts(err)
	}
	if err := r.journal.Record(r.subflow, closing); err != nil {
		return end, err
	}
	return r.close(ctx)
}

// loop runs stages until the workflow ends, or returns why it does not.
func (r runner) loop(ctx context.Context) (err error) {
	defer r.stopServices(&err)
	for {
		position, failure := r.position()
		if failure != "" {
			return errors.New(failure)
		}
		path := state.Path(r.subflow, position)
		switch stop := r.stopBefore(ctx, path); {
		case position == config.End && (stop == nil || r.subflow != ""):
			return nil
		case position == config.End:
			return fmt.Errorf("%w after the last stage", stop)
		case stop != nil:
			return stoppedBefore(path, stop)
		}
		if err := r.newAttempt(r.binding.Workflow.Stage(position), path, nil).run(ctx); err != nil {
			return err
		}
	}
}

// succeed evaluates the workflow's result.
func (r runner) succeed() (end event.RunEnd, err error) {
	w, scope := r.binding.Workflow, r.binding.At(r.moment(nil))
	end.Status = event.Succeeded
	if end.Result, err = r.store(scope, w.Result); err != nil {
		return end, fmt.Errorf("the workflow's result failed: %w", err)
	}
	if w.Present != nil && r.subflow == "" {
		if end.Present, err = r.store(scope, w.Present); err != nil {
			return end, fmt.Errorf("the workflow's present failed: %w", err)
		}
		prose, _ := scope.Prose(w.Present) // without its passages, it is shown as it is
		end.Markdown = r.markdownIn(prose)
	}
	return end, nil
}

// store evaluates an expression into a value for the journal.
func (r runner) store(scope *eval.Scope, e *config.Expr) (event.Value, error) {
	encoded, err := scope.JSON(e)
	if err != nil {
		return event.Value{}, err
	}
	return r.journal.StoreJSON(encoded)
}
