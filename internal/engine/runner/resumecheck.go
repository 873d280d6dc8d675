package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/proc"
)

// CheckResume makes the workflow's resume checks, which see data as given. It writes nothing.
func (run Run) CheckResume(ctx context.Context, data map[string]event.Value, reloading bool) error {
	r := run.newRunner(ctx)
	moment := r.moment(nil)
	moment.Progress = progress{runner: r, end: &event.StageEnd{Set: data}}
	if reloading {
		moment.CopyDir = "" // the files on disk are the ones that count now
	}
	return r.checkResume(ctx, moment)
}

func (r runner) checkResume(ctx context.Context, moment eval.Moment) error {
	position, _ := r.position()
	site := stage.Site{Tools: r.tools, Scope: r.binding.At(moment), Path: state.Path(r.subflow, position)}
	for _, check := range r.binding.Workflow.ResumeChecks {
		passed, output, err := r.decide(ctx, site, check)
		if err != nil {
			return fmt.Errorf("resume_check cannot decide: %w", err)
		}
		if !passed {
			message, err := site.Scope.Text(check.ErrorMessage)
			return errors.Join(errors.New(strings.TrimSpace("resume_check refuses: "+message+"\n"+output)), err)
		}
	}
	return nil
}

func (r runner) decide(
	ctx context.Context, site stage.Site, check config.ResumeCheck,
) (passed bool, output string, err error) {
	if check.Run == nil {
		passed, err = site.Scope.Bool(check.Condition)
		return passed, "", err
	}
	args, err := site.Scope.Texts(check.Run)
	if err != nil {
		return false, "", err
	}
	timer := proc.NewTimer(ctx, defaultTimeout, context.DeadlineExceeded)
	defer timer.Close()
	printed := r.journal.CaptureEnd(2 << 10)
	exit, err := r.tools.Pool.Run(timer, proc.Command{
		Args: args, Env: site.Environment(), Dir: site.Scope.Dir, Stdout: printed.Stdout, Stderr: printed.Stderr,
	})
	err = errors.Join(err, printed.Close())
	return exit.Code == 0, printed.End(), err
}
