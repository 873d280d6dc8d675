package main

import (
	"context"
	"fmt"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/flow/flow/internal/starter"
	"github.com/flow/flow/workflows"
)

func (a *app) initCommand() *cobra.Command {
	templates := workflows.Templates()
	var names []string
	var listing strings.Builder
	for _, template := range templates {
		names = append(names, template.Name)
		fmt.Fprintf(&listing, "\n  %-15s %s", template.Name, template.Summary)
	}
	return &cobra.Command{
		Use:   "init [TEMPLATE | GIT-URL//PATH[@REF]]",
		Short: "Copy a ready workflow here, or one from a Git repository",
		Long: "Copy a workflow, its test and the files that it needs into the current directory.\n" +
			"Nothing is overwritten, and nothing is run. The default is " + names[0] + ".\n\nTemplates:" + listing.String(),
		Example:   "  flow init factory\n  flow init https://example.com/team/flows.git//ci/triage.hcl@v1",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.initReady(templates[0])
			}
			if i := slices.Index(names, args[0]); i >= 0 {
				return a.initReady(templates[i])
			}
			if strings.ContainsAny(args[0], "/:") {
				return a.initRemote(args[0])
			}
			return fmt.Errorf("there is no template %q; choose from %s", args[0], strings.Join(names, ", "))
		},
	}
}

func (a *app) initReady(template workflows.Template) error {
	kit := starter.NewKit(workflows.Files, template.Name+".hcl")
	if kit.IsHere() { // it has come with one that uses it
		kit.Entries = []string{}
	}
	for _, name := range workflows.Uses(template.Name) {
		kit.Add(starter.NewKit(workflows.Files, name+".hcl"))
	}
	if err := kit.Write(); err != nil {
		return err
	}
	run := []string{"run", kit.Workflow}
	for _, input := range template.Inputs {
		run = append(run, "--input", input)
	}
	return a.out.Initialised(kit.Entries, "", []string{
		a.command("test", kit.Tests()), a.command("run", kit.Workflow, "--help"), a.command(run...),
	})
}

// initRemote offers no command that runs the workflow or its tests, since the person has yet to read them.
func (a *app) initRemote(text string) error {
	address, err := starter.ParseAddress(text)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	kit, commit, err := starter.Fetch(ctx, address)
	if err != nil {
		return err
	}
	return a.out.Initialised(kit.Entries, commit, []string{
		a.command("graph", kit.Workflow), a.command("run", kit.Workflow, "--help"),
	})
}
