package main

import (
	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
)

func (a *app) eventsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "events ID",
		Short: "Print a run's journal as JSON lines",
		Long:  "Print a run's journal as JSON lines.\n\n" + idHelp,
		Args:  cli.OneArgument("a run's id"),
	}
	follow := cmd.Flags().Bool("follow", false, "keep printing until the run ends, waits or crashes")
	cmd.RunE = a.onRun(func(history host.History, id string) error {
		events := history.Events(id)
		if *follow {
			events = history.Follow(cmd.Context(), id)
		}
		for e, err := range events {
			if err == nil {
				err = a.out.Event(e)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return cmd
}
