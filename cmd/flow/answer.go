package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

// answerCommand is approve or reject.
func (a *app) answerCommand(approved bool) *cobra.Command {
	verdict := event.Verdict{Approved: approved, Via: event.ViaCommand}
	cmd := &cobra.Command{
		Use:   "reject ID",
		Short: "Send back the work at a waiting gate, and go on with the run",
		Args:  cli.OneArgument("a run's id"),
	}
	if approved {
		cmd.Use, cmd.Short = "approve ID", "Accept the work at a waiting gate, and go on with the run"
	}
	cmd.Long = cmd.Short + ".\n\n" + idHelp
	cmd.Flags().StringVar(&verdict.Feedback, "feedback", "", "the gate's feedback: `TEXT` that says what is wrong")
	launch := a.addLaunchFlags(cmd)

	cmd.RunE = a.onRun(func(_ host.History, id string) error {
		return a.drive(launch, func(ctx context.Context, options host.Options) (*host.Run, error) {
			return host.Answer(ctx, id, verdict, options)
		})
	})
	return cmd
}
