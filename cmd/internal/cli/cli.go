// Package cli has what flow and flow-fleet do alike: their flags, refusals and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/view"
	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/version"
)

// An Exit code, as an error, ends a command that has said all it has to say. Any other error is a refusal.
type Exit int

// The exit codes, beside those of [Signalled].
const (
	OK Exit = iota
	Failed
	Refused
	Waiting
)

func (e Exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// Signalled is 128 + n for signal n.
func Signalled(interrupt host.Interrupt) Exit { return Exit(128 + interrupt.Signal) }

// UntilSignal returns a context that the first signal ends. The second has its usual effect.
func UntilSignal() context.Context {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	ctx, interrupt := context.WithCancelCause(context.Background())
	go func() {
		interrupt(host.Interrupt{Signal: (<-signals).(syscall.Signal)})
		signal.Stop(signals)
	}()
	return ctx
}

// ExitFor is the exit of a command that has taken a run as far as it goes.
func ExitFor(status event.Status) Exit {
	switch status {
	case event.Succeeded:
		return OK
	case event.Waiting:
		return Waiting
	default:
		return Failed
	}
}

// Root returns a program's command, with --version and --json.
func Root(name, short string, out *view.Output) *cobra.Command {
	// Go ends a crashed program with exit code 2, which here means that nothing
	// was started. With this setting the program dies of SIGABRT instead.
	debug.SetTraceback("crash")
	cobra.EnableCommandSorting = false
	root := &cobra.Command{Use: name, Short: short, Version: host.Version, SilenceErrors: true, SilenceUsage: true}
	cobra.AddTemplateFunc("build", version.Build) // so that only --version pays for it
	root.SetVersionTemplate(name + " {{build}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nsee: %s --help", err, cmd.CommandPath())
	})
	root.PersistentFlags().BoolVar(&out.JSON, "json", false, "print one JSON document on stdout, errors included")
	return root
}

// Finish reports the error with which a command has ended, and returns its exit code.
func Finish(out *view.Output, args []string, err error) Exit {
	if code, ok := errors.AsType[Exit](err); ok || err == nil {
		return code
	}
	// A mistake in the flags keeps --json from being parsed, but not from being meant.
	out.JSON = out.JSON || slices.Contains(args, "--json")
	out.Refusal(err)
	if interrupt, ok := errors.AsType[host.Interrupt](err); ok {
		return Signalled(interrupt)
	}
	return Refused
}

// OneArgument demands what a command's usage line names.
func OneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one argument, %s, and got %d\nsee: %[1]s --help", cmd.CommandPath(), what, len(args))
		}
		return nil
	}
}
