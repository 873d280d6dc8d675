package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

func (a *app) stopCommand() *cobra.Command {
	var options host.StopOptions
	cmd := &cobra.Command{
		Use:   "stop ID",
		Short: "Stop a run before its next stage",
		Long: "Stop a run before its next stage. It counts as failed, and can be resumed later.\n" +
			"A run that waits for a person, or has crashed, fails at once, and its finally stage runs here.\n\n" + idHelp,
		Args: cli.OneArgument("a run's id"),
	}
	cmd.Flags().StringVar(&options.Reason, "reason", "", "record this `TEXT` as the reason")
	cmd.Flags().BoolVar(&options.Now, "now", false, "interrupt the running stage too, and wait until the run has ended")

	cmd.RunE = a.onRun(func(_ host.History, id string) (err error) {
		options.RunsDir = a.runsDir
		if options.Executable, err = executable(); err != nil {
			return err
		}
		summary, err := host.Stop(context.Background(), id, options)
		if err != nil && summary.Status == event.Failed {
			a.out.Refusal(err)
			return cli.Failed // the stop has begun, so it was not refused
		} else if err != nil {
			return err
		}
		return a.out.Stopped(a.report(summary))
	})
	return cmd
}
