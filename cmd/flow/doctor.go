package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
	"github.com/flow/flow/internal/plugin"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor [PLUGIN...]",
		Short: "Check each plugin, its tool and its sign-in",
		Long: "Check each plugin, its tool and its sign-in, in the current directory. It spends nothing.\n" +
			"It exits 1 if any plugin has a problem. Name plugins to check only those.",
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) == 0 {
				names = slices.Compact(slices.Sorted(slices.Values(append(bundledNames(), plugin.Names()...))))
			}
			self, err := executable()
			if err != nil {
				return err
			}
			diagnoses, err := host.Diagnose(cmd.Context(), names, host.Options{Executable: self})
			if err != nil {
				return err
			}
			if err := a.out.Diagnoses(diagnoses); err != nil {
				return err
			}
			if slices.ContainsFunc(diagnoses, func(d host.Diagnosis) bool { return !d.Ready }) {
				return cli.Failed
			}
			return nil
		},
	}
}
