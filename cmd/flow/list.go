package main

import (
	"github.com/spf13/cobra"

	"github.com/flow/flow/host"
)

func (a *app) listCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List this directory's runs, newest first", Args: cobra.NoArgs}
	scope := addScopeFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		history, err := host.OpenHistory(a.runsDir)
		if err != nil {
			return err
		}
		runs, damaged, err := history.List(scope())
		if err != nil {
			return err
		}
		for _, problem := range damaged {
			a.out.Problem(problem)
		}
		if len(runs) == 0 && scope() != "" && !a.out.JSON {
			a.out.Note("no run has started in this directory", a.command("list", "--all"))
			return nil
		}
		return a.out.Runs(runs, scope() == "")
	}
	return cmd
}

// addScopeFlag adds --all. The function that it returns gives the directory whose runs are meant, or "" for all.
func addScopeFlag(cmd *cobra.Command) func() string {
	all := cmd.Flags().Bool("all", false, "take the runs of every directory")
	return func() string {
		if *all {
			return ""
		}
		return "."
	}
}
