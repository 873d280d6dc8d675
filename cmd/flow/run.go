package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
)

func (a *app) runCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a workflow",
		Long: "Run a workflow. Progress goes to stderr, and the result to stdout.\n" +
			"With FILE, --help lists that workflow's inputs.\n\n" +
			"Exit codes: 0 succeeded, 1 failed, 2 refused (nothing was started), 3 waiting for a person,\n" +
			"128+n interrupted by signal n.",
		Example: `  flow run fix.hcl --input task="The parser drops the last line" --input check="make test"` + "\n" +
			`  flow run fix.hcl --input task=@issue.md --input check="make test" --max-cost-usd 2 --json`,
		Args: cli.OneArgument("the workflow's file"),
	}
	flags := cmd.Flags()
	inputs := cli.AddInputFlags(cmd)
	flags.StringVar(&dir, "dir", "", "work in `DIR` (default the current directory)")
	launch := a.addLaunchFlags(cmd)
	_ = cmd.RegisterFlagCompletionFunc("input", completeInput) // these fail only for a flag that does not exist
	_ = cmd.MarkFlagDirname("dir")
	cmd.SetHelpFunc(a.runHelp)

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		w, err := host.Load(args[0])
		if err != nil {
			return err
		}
		if flags.Changed("dir") && dir == "" {
			return errors.New("--dir is empty; name a directory, or leave the flag out")
		}
		input, err := inputs.Read()
		if err != nil {
			return err
		}
		return a.drive(launch, func(ctx context.Context, options host.Options) (*host.Run, error) {
			return host.Start(ctx, w, host.StartOptions{Options: options, Dir: dir, Input: input})
		})
	}
	return cmd
}

// runHelp adds the inputs of the workflow, if one is named.
func (a *app) runHelp(cmd *cobra.Command, args []string) {
	if cmd.Flags().NArg() == 0 {
		cmd.Root().HelpFunc()(cmd, args)
		return
	}
	w, err := host.Load(cmd.Flags().Arg(0))
	if err == nil {
		err = a.out.Inputs(w, cmd.UsageString())
	}
	a.helpErr = err
}
