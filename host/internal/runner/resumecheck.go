package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/stage"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/tail"
)

// CheckResume makes the workflow's resume checks, which see data as given. It writes nothing.
func CheckResume(ctx context.Context, tools *stage.Tools, data map[string]event.Value, reloading bool) error {
	r := newRunner(ctx, tools)
	scope := r.scope(nil)
	scope.Progress = progress{runner: r, ending: &event.StageEnd{Set: data}}
	if reloading {
		scope.CopyDir = "" // the files on disk are the ones that count now
	}
	return r.checkResume(ctx, scope)
}

func (r runner) checkResume(ctx context.Context, scope *workflow.Scope) error {
	v := &stage.Visit{Tools: r.Tools, Scope: scope, Subflow: r.subflow}
	r.view(func(f *state.Frame) { v.Path = state.Path(r.subflow, f.Position) })
	for _, check := range r.binding.Workflow.ResumeChecks {
		passed, output, err := decide(ctx, v, check)
		if err != nil {
			return fmt.Errorf("resume_check cannot decide: %w", err)
		}
		if !passed {
			message, err := v.Text(check.ErrorMessage)
			return errors.Join(errors.New(strings.TrimSpace("resume_check refuses: "+message+"\n"+output)), err)
		}
	}
	return nil
}

func decide(ctx context.Context, v *stage.Visit, check workflow.ResumeCheck) (passed bool, output string, err error) {
	if check.Run == nil {
		passed, err = v.Bool(check.Condition)
		return passed, "", err
	}
	args, err := v.Texts(check.Run)
	if err != nil {
		return false, "", err
	}
	ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	end := &tail.Buffer{Size: 2 << 10}
	stdout, stderr := v.Redactor.Writer(end), v.Redactor.Writer(end)
	command := proc.Command{Args: args, Env: v.Environment(), Dir: v.Dir, Stdout: stdout, Stderr: stderr}
	exit, err := v.Pool.Run(ctx, command)
	err = errors.Join(err, stdout.Flush(), stderr.Flush())
	return exit.Code == 0, end.String(), err
}
