package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow-fleet/internal/fleet"
	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host/event"
)

func (a *app) answerCommand(verb fleet.Verb) *cobra.Command {
	order := fleet.Order{Verb: verb}
	cmd := a.goCommand(&order, "Reject the work at a waiting gate, and continue the run", event.Waiting)
	feedbackHelp := "say in `TEXT` what is wrong, so that the agent can fix it"
	if verb == fleet.Approve {
		cmd.Short = "Approve the work at a waiting gate, and continue the run"
		feedbackHelp = "record this `TEXT` with the approval, as the gate's feedback"
	}
	cmd.Flags().StringVar(&order.Text, "feedback", "", feedbackHelp)
	return cmd
}

func (a *app) resumeCommand() *cobra.Command {
	const short = "Continue a failed run from where it stopped, with one more correction if it needs one"
	return a.goCommand(&fleet.Order{Verb: fleet.Resume}, short, event.Failed, event.Crashed)
}

// goCommand sets a run going again, if it has one of the statuses.
func (a *app) goCommand(order *fleet.Order, short string, from ...event.Status) *cobra.Command {
	cmd := &cobra.Command{Use: string(order.Verb) + " ID", Short: short, Args: cli.OneArgument("a run's id")}
	going := addGoFlags(cmd)
	cmd.RunE = a.onRun(func(ctx context.Context, c fleet.Client, run fleet.Record) (err error) {
		if run.Closed || !slices.Contains(from, run.Summary.Status) {
			return a.cannot(order.Verb, run)
		}
		if order.Launch, err = going.launch(); err != nil {
			return err
		}
		id, err := c.Give(ctx, run, *order)
		if err != nil {
			return err
		}
		if going.wait {
			return a.await(ctx, c, run, id)
		}
		// A refusal comes soon, if the worker is there and free.
		run, err = a.watch(ctx, c, run, id, 5*time.Second, func(now fleet.Record) bool {
			return now.Summary.Status.Live()
		})
		if err != nil {
			return err
		}
		return a.out.Standing(a.report(run))
	})
	return cmd
}

func (a *app) stopCommand() *cobra.Command {
	order := fleet.Order{Verb: fleet.Stop}
	cmd := &cobra.Command{Use: "stop ID", Short: "Stop a run before its next stage", Args: cli.OneArgument("a run's id")}
	cmd.Flags().StringVar(&order.Text, "reason", "", "record this `TEXT` as the reason")
	cmd.Flags().BoolVar(&order.Now, "now", false, "interrupt the running stage too, and wait until the run has ended")
	cmd.RunE = a.onRun(func(ctx context.Context, c fleet.Client, run fleet.Record) error {
		status := run.Summary.Status
		if status == event.Succeeded || status == event.Failed {
			return a.cannot(order.Verb, run)
		}
		if _, err := c.Give(ctx, run, order); err != nil {
			return err
		}
		ended := func(now fleet.Record) bool {
			return now.Summary.Status == event.Failed || now.Summary.Status == event.Succeeded
		}
		// Only a run that is at work has a stage to finish first. A paused one ends at once.
		if status != fleet.Away && (order.Now || status != event.Running) {
			patience, cancel := context.WithTimeout(ctx, 25*time.Second)
			defer cancel()
			run = a.poll(patience, c, run, ended)
		}
		if !ended(run) {
			a.out.Note("the request to stop has been sent; the run stops before its next stage")
		}
		return a.out.Standing(a.report(run))
	})
	return cmd
}

func (a *app) cannot(verb fleet.Verb, run fleet.Record) error {
	return fmt.Errorf("cannot %s run %s: its status is %s\n%s", verb, run.Summary.ID, run.Summary.Status,
		a.command("show", run.Summary.ID))
}
