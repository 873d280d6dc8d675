package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
)

func (a *app) resumeCommand() *cobra.Command {
	var (
		data         []string
		reload, keep bool
	)
	cmd := &cobra.Command{
		Use:   "resume ID",
		Short: "Take a failed or crashed run on from where it stopped",
		Long: "Take a failed or crashed run on from the stage where it stopped, with the same input, data,\n" +
			"corrections, costs and conversations. A run that had no correction left gets one more.\n\n" + idHelp,
		Args: cli.OneArgument("a run's id"),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&data, "data", nil, "change data first, as `NAME=VALUE`; @FILE reads a file")
	flags.BoolVar(&reload, "reload", false, "go on with the workflow's files as they are now")
	flags.BoolVar(&keep, "keep", false, "go on with the run's copy of the workflow, although the files have changed")
	launch := a.addLaunchFlags(cmd)

	cmd.RunE = a.onRun(func(_ host.History, id string) error {
		given, err := cli.ParseValues("--data", data)
		if err != nil {
			return err
		}
		changes := host.RefuseChanges
		switch {
		case reload && keep:
			return errors.New("--reload and --keep rule each other out; give one")
		case reload:
			changes = host.Reload
		case keep:
			changes = host.KeepCopy
		}
		return a.drive(launch, func(ctx context.Context, common host.Options) (*host.Run, error) {
			options := host.ByPerson(common, changes)
			options.Data = given
			return host.Resume(ctx, id, options)
		})
	})
	return cmd
}
