package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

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
		Use:   "init [TEMPLATE]",
		Short: "Copy a ready workflow here, to run or to edit",
		Long: "Write TEMPLATE.hcl, its test, and its prompts in TEMPLATE.d, in the current directory.\n" +
			"Nothing is overwritten. The default is " + names[0] + ".\n\nTemplates:" + listing.String(),
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.initFrom(templates[0])
			}
			if i := slices.Index(names, args[0]); i >= 0 {
				return a.initFrom(templates[i])
			}
			return fmt.Errorf("there is no template %q; choose from %s", args[0], strings.Join(names, ", "))
		},
	}
}

// initFrom writes the whole template, or nothing.
func (a *app) initFrom(template workflows.Template) error {
	entries := template.Entries()
	for i, name := range entries {
		err := copyEntry(name)
		if err == nil {
			continue
		}
		for _, written := range entries[:i] {
			os.RemoveAll(written)
		}
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s exists, so nothing was written; move it, or use another directory", name)
		}
		os.RemoveAll(name)
		return err
	}

	file := template.Name + ".hcl"
	run := []string{"run", file}
	for _, input := range template.Inputs {
		run = append(run, "--input", input)
	}
	return a.out.Initialised(entries, []string{
		a.command("test", template.Name+".test.hcl"), a.command("run", file, "--help"), a.command(run...),
	})
}

// copyEntry fails with [fs.ErrExist] if anything has the name.
func copyEntry(name string) error {
	if strings.HasSuffix(name, ".d") {
		folder, err := fs.Sub(workflows.Files, name)
		if err != nil {
			return err
		}
		if err := os.Mkdir(name, 0o777); err != nil {
			return err
		}
		return os.CopyFS(name, folder)
	}
	content, err := workflows.Files.ReadFile(name)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
