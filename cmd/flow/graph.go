package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
	"github.com/flow/flow/internal/graph"
)

func (a *app) graphCommand() *cobra.Command {
	formats := map[string]func(*graph.Graph) string{
		"text":    (*graph.Graph).Text,
		"mermaid": (*graph.Graph).Mermaid,
		"dot":     (*graph.Graph).DOT,
		"svg":     (*graph.Graph).SVG,
	}
	cmd := &cobra.Command{
		Use:   "graph FILE",
		Short: "Draw a workflow",
		Long: "Draw a workflow's stages and edges, with the limit of each loop. It needs no inputs and runs\n" +
			"nothing: a limit that depends on an input is shown as it is written.",
		Example: "  flow graph fix.hcl\n  flow graph fix.hcl --format svg > fix.svg",
		Args:    cli.OneArgument("the workflow's file"),
	}
	format := cmd.Flags().String("format", "text", "draw in this `FORMAT`: text, mermaid, dot or svg")
	_ = cmd.RegisterFlagCompletionFunc("format", // fails only if there is no such flag
		cobra.FixedCompletions(slices.Sorted(maps.Keys(formats)), cobra.ShellCompDirectiveNoFileComp))

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		draw := formats[*format]
		if draw == nil {
			return fmt.Errorf("--format takes text, mermaid, dot or svg, not %q", *format)
		}
		w, err := host.Load(args[0])
		if err != nil {
			return err
		}
		return a.out.Graph(*format, draw(graph.New(w)))
	}
	return cmd
}
