package cli

import (
	"github.com/spf13/cobra"

	"github.com/flow/flow/internal/authority"
)

// ForPeople makes a command refuse to work for an agent of a run, and returns it.
func ForPeople(cmd *cobra.Command) *cobra.Command {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := authority.Check(cmd.CommandPath()); err != nil {
			return err
		}
		return run(cmd, args)
	}
	return cmd
}
