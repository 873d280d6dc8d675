package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow-fleet/internal/fleet"
	"github.com/flow/flow/cmd/internal/cli"
)

// goFlags are those of every command that sets a run going.
type goFlags struct {
	*cli.LaunchFlags
	wait bool
}

func addGoFlags(cmd *cobra.Command) *goFlags {
	f := &goFlags{LaunchFlags: cli.AddLaunchFlags(cmd)}
	cmd.Flags().BoolVar(&f.wait, "wait", false, "wait until the run ends or waits, and exit as flow run does")
	return f
}

func (f *goFlags) launch() (fleet.Launch, error) {
	options, err := f.Options()
	launch := fleet.Launch{MaxCostUSD: options.MaxCostUSD, MaxTokens: options.MaxTokens, Labels: options.Labels}
	return launch, cmp.Or(err, options.CheckBudget())
}

func (a *app) submitCommand() *cobra.Command {
	var source fleet.Source
	cmd := &cobra.Command{
		Use:   "submit FILE --repo URL",
		Short: "Queue a run of a workflow in a Git repository",
		Long: "Queue a run, and print its id. FILE is a path in the repository, and the run works in a clone of that.\n" +
			"The ref is pinned to a commit, and the workflow and its input are checked, before anything is queued.",
		Example: "  flow-fleet submit review.hcl --repo git@example.com:team/app.git --ref my-branch --wait",
		Args:    cli.OneArgument("the workflow's path in the repository"),
	}
	flags := cmd.Flags()
	flags.StringVar(&source.Repo, "repo", "", "the repository's `URL`, as this machine and the workers can fetch it")
	flags.StringVar(&source.Ref, "ref", "",
		"run at this `REF`: a branch, a tag or a full commit id (default the repository's default branch)")
	queue := flags.String("queue", defaultQueue, "send the run to the workers of `QUEUE`")
	inputs, going := cli.AddInputFlags(cmd), addGoFlags(cmd)

	cmd.RunE = a.asClient(func(ctx context.Context, c fleet.Client, args []string) error {
		if source.File = args[0]; source.Repo == "" {
			return errors.New("name the repository that holds the workflow with --repo")
		}
		launch, launchErr := going.launch()
		input, err := inputs.Read()
		if err := errors.Join(launchErr, err); err != nil {
			return err
		}
		submission, err := fleet.Prepare(ctx, source, input)
		if err != nil {
			return err
		}
		submission.Launch = launch
		run, err := c.Submit(ctx, *queue, submission)
		switch {
		case err != nil:
			return err
		case going.wait:
			return a.await(ctx, c, run, "")
		}
		return a.out.Submitted(a.report(run))
	})
	return cmd
}
