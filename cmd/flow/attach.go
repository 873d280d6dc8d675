package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
)

func (a *app) attachCommand() *cobra.Command {
	var options host.AttachOptions
	cmd := &cobra.Command{
		Use:   "attach ID",
		Short: "Open a stopped or waiting run's conversation in the agent's own program",
		Long: "Open the conversation of a run that waits, has failed or has crashed in the agent's own program,\n" +
			"in the directory where it works. When the run goes on, its agent remembers what you have said, and the\n" +
			"run is not charged for your turns. What changes in the files counts as the run's work.\n\n" + idHelp,
		Args: cli.OneArgument("a run's id"),
	}
	cmd.Flags().StringVar(&options.Stage, "stage", "", "open the conversation of this `STAGE` (default the latest)")

	cmd.RunE = a.onRun(func(history host.History, id string) (err error) {
		if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
			return withCommands(errors.New("flow attach needs a terminal; without one, send the agent a message"),
				a.command("tell", id, "what to change"))
		}
		options.RunsDir = a.runsDir
		if options.Executable, err = executable(); err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		options.OnOpen = func(stage, runtime, dir string) {
			signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT) // These keys are now the agent's.
			a.out.Attaching(stage, runtime, dir)
		}
		code, err := host.Attach(ctx, id, options)
		if err != nil {
			return err
		}
		summary, err := history.Summary(id)
		if err != nil {
			return err
		}
		if err := a.out.Standing(a.report(summary)); err != nil || code == 0 {
			return err
		}
		a.out.AgentFailed(code)
		return cli.Failed
	})
	return cmd
}
