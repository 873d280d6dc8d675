package main

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/cmd/internal/view"
	"github.com/flow/flow/host"
)

// onSignals returns a context that the first signal ends. A second one kills the run.
func onSignals(progress *view.Progress, running *atomic.Pointer[host.Run], detached bool) context.Context {
	// A reader that goes away, as head does, must not take a paid run with it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !detached && !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}

	suspendOnCtrlZ(running)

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
