package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

// launchFlags are those of every command that sets a run going.
type launchFlags struct {
	set        *pflag.FlagSet
	maxCostUSD string
	labels     []string
}

func addLaunchFlags(cmd *cobra.Command) *launchFlags {
	f := &launchFlags{set: cmd.Flags()}
	f.set.StringVar(&f.maxCostUSD, "max-cost-usd", "", "start no agent call once the run has cost this many `DOLLARS`")
	f.set.StringArrayVar(&f.labels, "label", nil, "record `NAME=VALUE` with the run")
	return f
}

func (a *app) options(f *launchFlags) (options host.Options, err error) {
	options.RunsDir = a.runsDir
	if f.set.Changed("max-cost-usd") {
		amount, err := strconv.ParseFloat(f.maxCostUSD, 64)
		if err != nil {
			return options, fmt.Errorf("--max-cost-usd takes a plain number such as 2.50, not %q", f.maxCostUSD)
		}
		options.MaxCostUSD = &amount
	}
	if options.Labels, err = parsePairs("--label", f.labels); err != nil {
		return options, err
	}
	options.Executable, err = executable()
	return options, err
}

// drive launches a run, shows its progress, passes signals on to it, and reports its end.
func (a *app) drive(flags *launchFlags, launch func(context.Context, host.Options) (*host.Run, error)) error {
	options, err := a.options(flags)
	if err != nil {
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
		return exitCode(exitFailed)
	}
	interrupt, interrupted := errors.AsType[host.Interrupt](context.Cause(ctx))
	switch {
	case summary.Status == event.Succeeded:
		return nil
	case summary.Status == event.Waiting:
		return exitCode(exitWaiting)
	case interrupted:
		return exitCode(signalCode(interrupt))
	}
	return exitCode(exitFailed)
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
		os.Exit(signalCode(second))
	}()
	return ctx
}

func signalCode(interrupt host.Interrupt) int { return 128 + int(interrupt.Signal) }
