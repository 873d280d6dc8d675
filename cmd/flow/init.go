package main

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

//go:embed templates/*.hcl
var templates embed.FS

func (a *app) initCommand() *cobra.Command {
	names := []string{"fix", "review", "plan"}
	return &cobra.Command{
		Use:   "init [TEMPLATE]",
		Short: "Write a workflow to start from, and its test",
		Long: "Write TEMPLATE.hcl and TEMPLATE.test.hcl in the current directory. Nothing is overwritten.\n\n" +
			"Templates:\n" +
			"  fix      an agent works until your tests pass (the default)\n" +
			"  review   the same, and then until a second agent approves\n" +
			"  plan     an agent plans, you approve, and it carries the plan out",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(_ *cobra.Command, args []string) error {
			name := names[0]
			if len(args) > 0 {
				name = args[0]
			}
			if !slices.Contains(names, name) {
				return fmt.Errorf("there is no template %q; choose from %s", name, strings.Join(names, ", "))
			}
			file, test := name+".hcl", name+".test.hcl"
			if err := writeTemplate(file); err != nil {
				return err
			}
			if err := writeTemplate(test); err != nil {
				return errors.Join(err, os.Remove(file))
			}
			return a.out.Initialised([]string{file, test}, []string{
				a.command("test", test),
				a.command("run", file, "--help"),
				a.command("run", file, "--input", "task=what to do", "--input", "check=make test"),
			})
		},
	}
}

// writeTemplate creates the whole file, or nothing.
func writeTemplate(name string) error {
	content, err := templates.ReadFile("templates/" + name)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, so nothing was written; move it, or use another directory", name)
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(name)
	}
	return err
}
