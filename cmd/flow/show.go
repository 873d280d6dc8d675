package main

import (
	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
)

func (a *app) showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show what happened in a run, or in one of its agent calls",
		Long: "Show what happened in a run: its stages, corrections, costs and result, " +
			"and what you can do next.\n\n" + idHelp,
		Args: cli.OneArgument("a run's id"),
	}
	call := cmd.Flags().Int("call", 0, "show agent call `N` instead, counted from 1")
	all := cmd.Flags().Bool("all", false, "list every item of a long for_each, not only those that have failed")
	cmd.RunE = a.onRun(func(history host.History, id string) error {
		if cmd.Flags().Changed("call") {
			record, err := history.Call(id, *call)
			if err != nil {
				return err
			}
			return a.out.Call(record)
		}
		return a.out.Story(history, id, *all, a.briefReport)
	})
	return cmd
}
