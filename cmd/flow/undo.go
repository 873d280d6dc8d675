package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
)

func (a *app) undoCommand() *cobra.Command {
	var options host.UndoOptions
	cmd := &cobra.Command{
		Use:   "undo ID",
		Short: "Put your checkout back as it was before a run",
		Long: "Put your checkout back as it was before a run, with your uncommitted, staged and untracked work.\n" +
			"Changes that you have since made to other files are kept.\n\n" + idHelp,
		Args: cli.OneArgument("a run's id"),
	}
	cmd.Flags().BoolVar(&options.Force, "force", false, "also overwrite the files that you have changed since the run did")
	cmd.Flags().BoolVar(&options.Redo, "redo", false, "bring the run's changes back after an undo")

	cmd.RunE = a.onRun(func(_ host.History, id string) (err error) {
		options.RunsDir = a.runsDir
		if options.Executable, err = executable(); err != nil {
			return err
		}
		again := []string{"undo", id}
		if options.Redo {
			again = append(again, "--redo")
		}
		undone, err := host.Undo(id, options)
		if _, conflict := errors.AsType[*host.ConflictError](err); conflict {
			return withCommands(err, a.command(append(again, "--force")...))
		} else if errors.Is(err, host.ErrUndoUnfinished) {
			a.out.Refusal(withCommands(err, a.command(again...)))
			return cli.Failed
		} else if err != nil {
			return err
		}
		reverse := a.command("undo", id, "--redo")
		if options.Redo {
			reverse = a.command("undo", id)
		}
		return a.out.Undone(undone, options.Redo, reverse)
	})
	return cmd
}
