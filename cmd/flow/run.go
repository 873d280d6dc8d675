package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/workflow"
)

func (a *app) runCommand() *cobra.Command {
	var (
		inputs, inputFiles []string
		dir                string
	)
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a workflow",
		Long: "Run a workflow. Progress goes to stderr, and the result to stdout.\n" +
			"With FILE, --help lists that workflow's inputs.\n\n" +
			"Exit codes: 0 succeeded, 1 failed, 2 refused (nothing was started), 3 waiting for a person,\n" +
			"128+n interrupted by signal n.",
		Example: `  flow run fix.hcl --input task="The parser drops the last line" --input check="make test"` + "\n" +
			`  flow run fix.hcl --input task=@issue.md --input check="make test" --max-cost-usd 2 --json`,
		Args: oneArgument("the workflow's file"),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&inputs, "input", nil, "give an input as `NAME=VALUE`; @FILE reads a file, and @@ is a plain @")
	flags.StringArrayVar(&inputFiles, "input-file", nil, "read inputs from a JSON or HCL `FILE`; --input overrides it")
	flags.StringVar(&dir, "dir", "", "work in `DIR` (default the current directory)")
	launch := addLaunchFlags(cmd)
	_ = cmd.RegisterFlagCompletionFunc("input", completeInput) // these fail only for a flag that does not exist
	_ = cmd.MarkFlagFilename("input-file", "json", "hcl")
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
		input, err := readInputs(inputFiles, inputs)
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

func readInputs(files, pairs []string) (map[string]workflow.Given, error) {
	input := map[string]workflow.Given{}
	for _, path := range files {
		given, err := workflow.ReadInputFile(path)
		if err != nil {
			return nil, err
		}
		maps.Copy(input, given)
	}
	given, err := parseValues("--input", pairs)
	maps.Copy(input, given)
	return input, err
}

// parseValues reads NAME=VALUE pairs whose values may be @FILE.
func parseValues(flag string, pairs []string) (map[string]workflow.Given, error) {
	texts, err := parsePairs(flag, pairs)
	values := map[string]workflow.Given{}
	for name, text := range texts {
		if rest, at := strings.CutPrefix(text, "@"); at && !strings.HasPrefix(rest, "@") {
			values[name] = workflow.FromFile(rest)
		} else {
			values[name] = workflow.FromText(rest)
		}
	}
	return values, err
}

func parsePairs(flag string, pairs []string) (map[string]string, error) {
	texts := map[string]string{}
	for _, pair := range pairs {
		name, text, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("%s takes NAME=VALUE, not %.60q", flag, pair)
		}
		texts[name] = text
	}
	return texts, nil
}
