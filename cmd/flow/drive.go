package main

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/cmd/internal/view"
	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/authority"
	"github.com/flow/flow/internal/notify"
)

// addLaunchFlags adds the flags of a command that calls [app.drive].
func (a *app) addLaunchFlags(cmd *cobra.Command) *cli.LaunchFlags {
	detach := cmd.Flags().Bool("detach", false, "check that the run can start, print its id, and run it in the background")
	cli.AddNotifyFlag(cmd, &a.notify)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *detach && a.caller == nil {
			return a.detach() // before anything is read, since an input may come from a pipe
		}
		return nil
	}
	return cli.AddLaunchFlags(cmd)
}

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
	if options.OnEvent = progress.Show; a.caller != nil {
		options.OnEvent = func(e event.Event) {
			if _, isLaunch := e.Body.(*event.Launch); isLaunch { // which has the plugins' warnings
				progress.Show(e)
			}
		}
	} else if progress.CanAsk() && !authority.IsAgent() {
		options.Ask = func(ctx context.Context, question host.Question) *event.Verdict {
			return progress.Ask(ctx, question, a.writePatch)
		}
	}

	notifier := notify.Attach(&options, a.notify)

	var running atomic.Pointer[host.Run]
	ctx := onSignals(progress, &running, a.caller != nil)
	run, err := launch(ctx, options)
	if err != nil {
		return err
	}
	running.Store(run)
	if a.caller != nil {
		progress.Close()
		a.announce(run.ID())
		a.caller.release()
	}
	summary, runErr := notifier.Wait(run)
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

// announce tells the caller of a detached run that it is under way.
func (a *app) announce(id string) {
	history, err := host.OpenHistory(a.runsDir)
	summary := event.Summary{ID: id}
	if err == nil {
		summary, err = history.Summary(id)
	}
	report := view.Report{Summary: summary, Next: a.whileRunning(id)}
	if err := errors.Join(err, a.out.Detached(report)); err != nil {
		a.out.Problem(err)
	}
}
