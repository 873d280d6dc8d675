package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow-fleet/internal/fleet"
	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/cmd/internal/view"
	"github.com/flow/flow/internal/shell"
)

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the fleet's runs, newest first", Args: cobra.NoArgs}
	cmd.RunE = a.asClient(func(ctx context.Context, c fleet.Client, _ []string) error {
		runs, err := c.List(ctx)
		if err != nil {
			return err
		}
		var reports []view.Report
		for _, run := range runs {
			reports = append(reports, a.report(run))
		}
		return a.out.FleetRuns(reports)
	})
	return cmd
}

func (a *app) showCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show the status of a run", Args: cli.OneArgument("a run's id")}
	cmd.RunE = a.onRun(func(_ context.Context, _ fleet.Client, run fleet.Record) error {
		return a.out.Standing(a.report(run))
	})
	return cmd
}

// onRun finds the run that a command's argument names.
func (a *app) onRun(do func(context.Context, fleet.Client, fleet.Record) error) func(*cobra.Command, []string) error {
	return a.asClient(func(ctx context.Context, c fleet.Client, args []string) error {
		run, err := c.Find(ctx, args[0])
		if err != nil {
			return err
		}
		return do(ctx, c, run)
	})
}

// report adds to a summary where the run is, and the commands that go on from there.
func (a *app) report(run fleet.Record) view.Report {
	report := view.Report{
		Summary: run.Summary, Next: []string{},
		Fleet: &view.Placement{Repo: run.Repo, Commit: run.Commit, Queue: run.Queue, Worker: run.Worker, Note: run.Note},
	}
	if run.Refusal != "" && run.Refusal != run.Summary.Error {
		report.Fleet.Note = strings.TrimSpace("The worker has refused to go on: " + run.Refusal + "\n" + run.Note)
	}
	if run.Closed {
		return report
	}
	if report.Next = cli.WaysOn(run.Summary, a.command); len(report.Next) == 0 {
		report.Next = []string{a.command("show", run.Summary.ID), a.command("stop", run.Summary.ID)}
	}
	return report
}

// command writes one that works when it is pasted.
func (a *app) command(args ...string) string {
	for _, flag := range [][2]string{{"--address", a.address}, {"--namespace", a.namespace}, {"--profile", a.profile}} {
		if flag[1] != "" {
			args = append(args, flag[:]...)
		}
	}
	return shell.Join(append([]string{cli.Self("flow-fleet")}, args...)...)
}
