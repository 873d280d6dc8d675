package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/internal/validate"
)

func (a *app) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate [FILE-OR-DIR...]",
		Short: "Find the mistakes in workflows, without running them",
		Long: "Find the mistakes in workflows. It needs no input, agent or sign-in, and exits 2 if there are any.\n" +
			"A folder, by default the current one, means the *.hcl files below it that have a workflow block,\n" +
			"except tests and those in hidden folders, vendor and node_modules.",
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, err := findFiles(args, "workflow", isWorkflow)
			if err != nil {
				return err
			}
			self, err := executable()
			if err != nil {
				return err
			}
			validations, err := validate.Files(cmd.Context(), paths, self)
			if err != nil {
				return err
			}
			if err := a.out.Validations(validations); err != nil {
				return err
			}
			if slices.ContainsFunc(validations, func(v validate.Result) bool { return v.Err != nil }) {
				return cli.Refused
			}
			return nil
		},
	}
}

// isWorkflow is true of a file that cannot be read, so that it is reported rather than passed over.
func isWorkflow(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || isTestFile(path) {
		return false
	}
	text, err := os.ReadFile(path)
	return err != nil || validate.IsWorkflow(text)
}
