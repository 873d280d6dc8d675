// Flow runs workflows of coding agents, programs and gates.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/host"
	"github.com/flow/flow/host/preview/publish"
	"github.com/flow/flow/host/ui"
	"github.com/flow/flow/internal/launch"
	"github.com/flow/flow/internal/version"
)

// The exit codes, beside 128 + n for signal n.
const (
	exitOK      = 0
	exitFailed  = 1
	exitRefused = 2
	exitWaiting = 3
)

// An exitCode ends a command that has said all it has to say. Any other error is a refusal.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	switch {
	case len(args) == 2 && args[0] == launch.BundledCommand:
		return serveBundled(args[1])
	case len(args) == 2 && args[0] == publish.MonitorCommand:
		return monitor(args[1])
	case len(args) == 1 && args[0] == ui.ActCommand:
		return act()
	}

	a := &app{out: view.New(os.Stdout, os.Stderr)}
	root := a.root()
	root.SetArgs(args)
	err := root.Execute()
	if err == nil {
		err = a.helpErr
	}
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	// A mistake in the flags keeps --json from being parsed, but not from being meant.
	a.out.JSON = a.out.JSON || slices.Contains(args, "--json")
	a.out.Refusal(err)
	if interrupt, ok := errors.AsType[host.Interrupt](err); ok {
		return signalCode(interrupt)
	}
	return exitRefused
}

// An app holds what all commands share.
type app struct {
	out     *view.Output
	runsDir string
	helpErr error // cobra gives a help function no way to fail
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "flow",
		Short:         "Run workflows of coding agents, programs and gates",
		Version:       host.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	cobra.AddTemplateFunc("build", version.Build) // so that only --version pays for it
	root.SetVersionTemplate("flow {{build}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nsee: %s --help", err, cmd.CommandPath())
	})
	flags := root.PersistentFlags()
	flags.BoolVar(&a.out.JSON, "json", false, "print one JSON document on stdout, errors included")
	flags.StringVar(&a.runsDir, "runs-dir", "", "keep runs in `DIR` (default $FLOW_RUNS_DIR, or ~/.local/state/flow/runs)")
	root.AddCommand(
		a.runCommand(), a.resumeCommand(), a.stopCommand(), a.answerCommand(true), a.answerCommand(false),
		a.validateCommand(),
		a.graphCommand(),
		a.uiCommand(), a.listCommand(), a.showCommand(), a.eventsCommand(), a.pruneCommand(),
		a.initCommand(), a.fmtCommand(),
		a.previewCommand(), a.previewsCommand(), a.pluginCommand(), a.doctorCommand(),
		a.testCommand(),
	)
	a.addCompletions(root)
	return root
}

// oneArgument demands what a command's usage line names.
func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one argument, %s, and got %d\nsee: %[1]s --help", cmd.CommandPath(), what, len(args))
		}
		return nil
	}
}

// executable is this program. On Linux that holds even if its file is replaced during a run.
func executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}
