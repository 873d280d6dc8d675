package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

func (a *app) pruneCommand() *cobra.Command {
	var options host.PruneOptions
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove this directory's old runs",
		Long: "Remove this directory's old runs, with all their files. With both --older-than and --keep, a run\n" +
			"must be old and also not be among the newest. It never removes a run that is running or waiting, or\n" +
			"has unsaved work in a worktree, a submodule or another Git repository in its folder.",
		Example: "  flow prune --older-than 30d --dry-run\n  flow prune --keep 20 --all",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	age := flags.String("older-than", "", "remove the runs that have been idle for this `AGE`, such as 12h or 30d")
	flags.IntVar(&options.Keep, "keep", 0, "keep the newest `N` runs")
	flags.BoolVar(&options.DryRun, "dry-run", false, "only say what would be removed")
	scope := addScopeFlag(cmd)

	cmd.RunE = func(*cobra.Command, []string) (err error) {
		switch {
		case options.Keep < 0:
			return errors.New("--keep takes a count of zero or more")
		case flags.Changed("older-than"):
			if options.OlderThan, err = parseAge("--older-than", *age); err != nil {
				return err
			}
		case !flags.Changed("keep"):
			return withCommands(errors.New("say which runs to remove, with --older-than or --keep"),
				a.command("prune", "--older-than", "30d", "--dry-run"))
		}
		history, err := host.OpenHistory(a.runsDir)
		if err != nil {
			return err
		}
		options.Dir = scope()
		options.OnKept = func(run event.Summary, reason error) { a.out.Note(fmt.Sprintf("kept run %s: %v", run.ID, reason)) }
		removed, pruneErr := history.Prune(options)
		if err := errors.Join(pruneErr, a.out.Pruned(removed, options.DryRun)); err != nil {
			a.out.Problem(err)
			return cli.Failed
		}
		return nil
	}
	return cmd
}
