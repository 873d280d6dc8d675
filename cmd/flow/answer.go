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
		Short: "Reject the work at a waiting gate, and continue the run",
		Args:  cli.OneArgument("a run's id"),
	}
	feedbackHelp := "say in `TEXT` what is wrong, so that the agent can fix it"
	if approved {
		cmd.Use, cmd.Short = "approve ID", "Approve the work at a waiting gate, and continue the run"
		feedbackHelp = "record this `TEXT` with the approval, as the gate's feedback"
	}
	cmd.Long = cmd.Short + ".\n\n" + idHelp
	cmd.Flags().StringVar(&verdict.Feedback, "feedback", "", feedbackHelp)
	launch := a.addLaunchFlags(cmd)

	cmd.RunE = a.onRun(func(_ host.History, id string) error {
		return a.drive(launch, func(ctx context.Context, options host.Options) (*host.Run, error) {
			return host.Answer(ctx, id, verdict, options)
		})
	})
	return cmd
}
