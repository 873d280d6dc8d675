package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/view"
	"github.com/flow/flow/host"
	"github.com/flow/flow/internal/runview"
)

// addCompletions teaches the shell each command's arguments, going by its usage line.
func (a *app) addCompletions(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		switch _, argument, _ := strings.Cut(cmd.Use, " "); argument {
		case "ID":
			cmd.ValidArgsFunction = a.completeRun
		case "FILE", "[FILE-OR-DIR...]", "[PATH...]":
			cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"hcl"}, cobra.ShellCompDirectiveFilterFileExt)
		}
	}
}

// completeRun offers this directory's runs, newest first; once an id is begun, those of every directory.
func (a *app) completeRun(_ *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	history, err := host.OpenHistory(a.runsDir)
	if err != nil || len(args) > 0 {
		return nil, directive
	}
	scope := "."
	if begun != "" {
		scope = ""
	}
	runs, _, _ := history.List(scope) // a shell has no place for a complaint
	var offers []string
	if word := "last"; len(runs) > 0 && strings.HasPrefix(word, begun) {
		offers = append(offers, view.Offer(word, "this directory's newest run"))
	}
	for _, run := range runs {
		if strings.HasPrefix(run.ID, begun) {
			offers = append(offers, view.Offer(run.ID, run.Workflow+", "+runview.StandingOf(run).Text))
		}
	}
	return offers, directive
}

// completeInput offers a workflow's inputs as NAME=, and after that the values of an enum.
func completeInput(_ *cobra.Command, args []string, begun string) ([]string, cobra.ShellCompDirective) {
	directive := cobra.ShellCompDirectiveNoFileComp
	if len(args) == 0 {
		return nil, directive
	}
	w, err := host.Load(args[0])
	if err != nil {
		return nil, directive
	}
	var offers []string
	named := strings.Contains(begun, "=")
	for _, input := range w.Inputs {
		values := input.Type.Values
		if !named {
			values, directive = []string{""}, directive|cobra.ShellCompDirectiveNoSpace
		}
		for _, value := range values {
			if word := input.Name + "=" + value; strings.HasPrefix(word, begun) {
				offers = append(offers, view.Offer(word, input.Description))
			}
		}
	}
	return offers, directive
}
