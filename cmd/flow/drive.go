package main

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

// drive launches a run, shows its progress, passes signals on to it, and reports its end.
func (a *app) drive(flags *cli.LaunchFlags, launch func(context.Context, host.Options) (*host.Run, error)) error {
	options, err := flags.Options()
	if err != nil {
		return err
	}
	options.RunsDir = a.runsDir
	if options.Executable, err = executable(); err != nil {
		return err
	}
	progress := a.out.Progress()
	defer progress.Close()
	if options.OnEvent = progress.Show; progress.CanAsk() {
		options.Ask = func(ctx context.Context, question host.Question) *event.Verdict {
			return progress.Ask(ctx, question, a.writePatch)
		}
	}

	var running atomic.Pointer[host.Run]
	ctx := onSignals(progress, &running)
	run, err := launch(ctx, options)
	if err != nil {
		return err
	}
	running.Store(run)
	summary, runErr := run.Wait()
	progress.Close()

	if summary.Status == event.Failed {
		runErr = nil // the summary gives it as the reason
	}
	if err := errors.Join(runErr, a.out.Ending(a.report(summary))); err != nil {
		a.out.Problem(err)
		return cli.Failed
	}
	if interrupt, ok := errors.AsType[host.Interrupt](context.Cause(ctx)); ok && summary.Status == event.Failed {
		return cli.Signalled(interrupt)
	}
	return cli.ExitFor(summary.Status)
}
