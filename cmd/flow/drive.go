package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/cmd/internal/view"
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
		options.Ask = progress.Ask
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

// onSignals returns a context that the first signal ends. A second one kills the run.
func onSignals(progress *view.Progress, running *atomic.Pointer[host.Run]) context.Context {
	// A reader that goes away, as head does, must not take a paid run with it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}

	ctx, interrupt := context.WithCancelCause(context.Background())
	go func() {
		interrupt(host.Interrupt{Signal: (<-signals).(syscall.Signal)})
		go progress.Stopping()
		second := host.Interrupt{Signal: (<-signals).(syscall.Signal)}
		if run := running.Load(); run != nil {
			run.Kill()
		}
		// Nothing interrupts an endless expression, or a write to a blocked terminal.
		// The keepers clean up, as they do after a crash.
		time.Sleep(3 * time.Second)
		os.Exit(int(cli.Signalled(second)))
	}()
	return ctx
}
