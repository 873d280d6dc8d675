// Flow runs workflows of coding agents, programs and gates.
package main

import (
	"cmp"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/cmd/internal/view"
	"github.com/flow/flow/internal/dashboard"
	"github.com/flow/flow/internal/mcp"
	"github.com/flow/flow/internal/notify"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/preview/publish"
)

func main() { os.Exit(int(run(os.Args[1:]))) }

func run(args []string) cli.Exit {
	a := &app{args: args}
	var err error
	switch {
	case len(args) == 2 && args[0] == launch.BundledCommand:
		return serveBundled(args[1])
	case len(args) == 2 && args[0] == publish.MonitorCommand:
		return monitor(args[1])
	case len(args) == 2 && args[0] == mcp.RelayCommand:
		return relay(args[1])
	case len(args) == 1 && args[0] == dashboard.ActCommand:
		return act()
	case len(args) == 2 && args[0] == detachedCommand:
		a.caller, a.args, err = meetCaller(args[1])
	}

	if a.out = view.New(os.Stdout, os.Stderr); err != nil {
		return cli.Finish(a.out, args, err)
	}
	root := a.root()
	root.SetArgs(a.args)
	a.notify = notify.TakeVariable() // only now, so that --help does not print it as a default
	return cli.Finish(a.out, a.args, cmp.Or(root.Execute(), a.helpErr))
}

// An app holds what all commands share.
type app struct {
	out     *view.Output
	args    []string
	runsDir string
	notify  string  // a shell command
	caller  *caller // nil unless this is the process of a detached run
	helpErr error   // cobra gives a help function no way to fail
}

func (a *app) root() *cobra.Command {
	root := cli.Root("flow", "Run workflows of coding agents, programs and gates", a.out)
	flags := root.PersistentFlags()
	flags.StringVar(&a.runsDir, "runs-dir", "", "keep runs in `DIR` (default $FLOW_RUNS_DIR, or ~/.local/state/flow/runs)")
	person := cli.ForPeople
	root.AddCommand(
		a.runCommand(), person(a.resumeCommand()), person(a.stopCommand()),
		person(a.answerCommand(true)), person(a.answerCommand(false)),
		person(a.tellCommand()), person(a.attachCommand()), person(a.forkCommand()),
		a.validateCommand(),
		a.graphCommand(),
		person(a.uiCommand()), a.listCommand(), a.statsCommand(), a.watchCommand(), a.showCommand(), a.diffCommand(),
		person(a.undoCommand()), a.eventsCommand(), person(a.pruneCommand()),
		a.initCommand(), a.fmtCommand(), a.lspCommand(),
		a.previewCommand(), a.previewsCommand(), a.mcpCommand(), a.pluginCommand(), a.doctorCommand(),
		a.testCommand(),
	)
	a.addCompletions(root)
	return root
}

// group makes a command that only holds others refuse a word that is none of them.
func group(cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	return cmd
}

// executable is this program. On Linux that holds even if its file is replaced during a run.
func executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}
