package main

import (
	"github.com/spf13/cobra"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/stats"
)

func (a *app) statsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Add up the outcomes, time and cost of this directory's runs",
		Long: "Add up the outcomes, time and cost of this directory's runs, by workflow and by runtime and model.\n" +
			"It also shows which gates send work back most often.",
		Example: "  flow stats --since 7d\n  flow stats --all --json",
		Args:    cobra.NoArgs,
	}
	cmd.RunE = a.onSelectedRuns(cmd, func(history host.History, runs []event.Summary, _ bool) error {
		report, unreadable := stats.Of(history, runs)
		for _, problem := range unreadable {
			a.out.Problem(problem)
		}
		return a.out.Stats(report)
	})
	return cmd
}
