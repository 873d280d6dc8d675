package main

import (
	"io"
	"regexp"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
	"github.com/flow/flow/internal/words"
)

func (a *app) diffCommand() *cobra.Command {
	var (
		stage string
		stat  bool
	)
	cmd := &cobra.Command{
		Use:   "diff ID",
		Short: "Show what a run, or one of its stages, has changed",
		Long: "Show what a run has changed in the checkout where it works, as a patch that git apply takes.\n" +
			"Your own uncommitted changes are not in it.\n\n" + idHelp,
		Args: cli.OneArgument("a run's id"),
	}
	cmd.Flags().StringVar(&stage, "stage", "", "show only what the stage `PATH` has changed, or with PATH@N its Nth visit")
	cmd.Flags().BoolVar(&stat, "stat", false, "list the files instead, with their numbers of added and removed lines")

	cmd.RunE = a.onRun(func(history host.History, id string) error {
		options := host.DiffOptions{Stage: stage}
		if parts := regexp.MustCompile(`^(.*)@([1-9][0-9]{0,8})$`).FindStringSubmatch(stage); parts != nil {
			options.Stage = parts[1]
			options.Visit, _ = strconv.Atoi(parts[2]) // it is nothing but digits
		}
		diff, err := a.out.Diff(stat, func(patch io.Writer) (host.Diff, error) { return history.Diff(id, options, patch) })
		if err == nil && len(diff.Elsewhere) > 0 {
			a.out.Note("stages have also changed other checkouts: "+words.Some(diff.Elsewhere),
				a.command("diff", id, "--stage", diff.Elsewhere[0]))
		}
		return err
	})
	return cmd
}

// writePatch writes all that a run has changed.
func (a *app) writePatch(id string, patch io.Writer) error {
	history, err := host.OpenHistory(a.runsDir)
	if err == nil {
		_, err = history.Diff(id, host.DiffOptions{}, patch)
	}
	return err
}
