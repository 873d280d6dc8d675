package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

func (a *app) resumeCommand() *cobra.Command {
	var (
		data     []string
		feedback string
	)
	cmd := &cobra.Command{
		Use:   "resume ID",
		Short: "Continue a failed or crashed run from where it stopped",
		Long: "Continue a failed or crashed run from the stage where it stopped, with the same input, data,\n" +
			"corrections, costs and conversations. A run that had no correction left gets one more.\n\n" + idHelp,
		Args: cli.OneArgument("a run's id"),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&data, "data", nil, "change data first, as `NAME=VALUE`; @FILE reads a file")
	flags.StringVar(&feedback, "feedback", "", "give this `TEXT` to the next agent, as flow tell does")
	changesFlags := addChangesFlags(cmd)
	launch := a.addLaunchFlags(cmd)

	cmd.RunE = a.onRun(func(_ host.History, id string) error {
		given, err := cli.ParseValues("--data", data)
		if err != nil {
			return err
		}
		changes, err := changesFlags.choice()
		if err != nil {
			return err
		}
		return a.drive(launch, func(ctx context.Context, common host.Options) (*host.Run, error) {
			options := host.ByPerson(common, changes)
			options.Data, options.Feedback, options.Via = given, feedback, event.ViaCommand
			return host.Resume(ctx, id, options)
		})
	})
	return cmd
}

// changesFlags choose between a workflow's files and a run's copy of them.
type changesFlags struct{ reload, keep bool }

func addChangesFlags(cmd *cobra.Command) *changesFlags {
	f, flags := &changesFlags{}, cmd.Flags()
	flags.BoolVar(&f.reload, "reload", false, "continue with the workflow's files as they are now")
	flags.BoolVar(&f.keep, "keep", false, "continue with the run's copy of the workflow, although the files have changed")
	return f
}

func (f *changesFlags) choice() (host.Changes, error) {
	switch {
	case f.reload && f.keep:
		return host.RefuseChanges, errors.New("--reload and --keep cannot be used together; give only one")
	case f.reload:
		return host.Reload, nil
	case f.keep:
		return host.KeepCopy, nil
	}
	return host.RefuseChanges, nil
}
