package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

func (a *app) tellCommand() *cobra.Command {
	options := host.TellOptions{Via: event.ViaCommand}
	cmd := &cobra.Command{
		Use:   "tell ID TEXT",
		Short: "Give a message to the agent that is working, or else to the next one",
		Long: "Give a message to the agent that is working, or else to the next one. It arrives once, in the same\n" +
			"conversation, and uses up no correction. In a parallel stage or a for_each, each branch that has\n" +
			"yet to end gets it. A run that waits or has stopped keeps the message until it goes on.\n\n" + idHelp,
		Example: `  flow tell last "Leave the public API as it is"`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("%s takes a run's id and a message in quotes\nsee: %[1]s --help", cmd.CommandPath())
			}
			return nil
		},
		ValidArgsFunction: a.completeRun,
	}
	cmd.Flags().StringVar(&options.Stage, "stage", "", "give it only to the agent of this `STAGE`, or to those inside it")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.onRun(func(history host.History, id string) error {
			options.RunsDir = a.runsDir
			if err := host.Tell(context.Background(), id, args[1], options); err != nil {
				return err
			}
			summary, err := history.Summary(id)
			if err != nil {
				return err
			}
			return a.out.Told(a.report(summary))
		})(cmd, args)
	}
	return cmd
}
