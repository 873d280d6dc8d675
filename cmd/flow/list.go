package main

import (
	"github.com/spf13/cobra"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List this directory's runs, newest first",
		Example: "  flow list --since 12h\n  flow list --all --status waiting,failed",
		Args:    cobra.NoArgs,
	}
	cmd.RunE = a.onSelectedRuns(cmd, func(_ host.History, runs []event.Summary, all bool) error {
		return a.out.Runs(runs, all)
	})
	return cmd
}
