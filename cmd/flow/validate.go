package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/host"
)

func (a *app) validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate [FILE-OR-DIR...]",
		Short: "Find the mistakes in workflows, without running them",
		Long: "Find the mistakes in workflows. It needs no input, agent or sign-in, and exits 2 if there are any.\n" +
			"A folder, by default the current one, means the *.hcl files below it that have a workflow block,\n" +
			"except tests and those in hidden folders and node_modules.",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				args = []string{"."}
			}
			var paths []string
			for _, arg := range args {
				found, err := workflowsAt(arg)
				if err != nil {
					return err
				}
				paths = append(paths, found...)
			}
			self, err := executable()
			if err != nil {
				return err
			}
			slices.Sort(paths)
			validations, err := host.Validate(cmd.Context(), slices.Compact(paths), host.Options{Executable: self})
			if err != nil {
				return err
			}
			if err := a.out.Validations(validations); err != nil {
				return err
			}
			if slices.ContainsFunc(validations, func(v host.Validation) bool { return v.Err != nil }) {
				return exitCode(exitRefused)
			}
			return nil
		},
	}
}

// workflowsAt returns the workflows below a folder, or else the path itself.
func workflowsAt(root string) (paths []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, nil //nolint:nilerr // loading it says what is wrong
	}
	// This goes by the text, so that a workflow which does not parse is reported rather than passed over.
	header := regexp.MustCompile(`(?m)^\x{FEFF}?[ \t]*workflow[ \t]*["{\pL]`)
	err = fs.WalkDir(os.DirFS(root), ".", func(below string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		switch name, path := entry.Name(), filepath.Join(root, below); {
		case entry.IsDir() && below != "." && (strings.HasPrefix(name, ".") || name == "node_modules"):
			return fs.SkipDir
		case strings.HasSuffix(name, ".hcl") && !strings.HasSuffix(name, ".test.hcl"):
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				if text, err := os.ReadFile(path); err != nil || header.Match(text) {
					paths = append(paths, path)
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot search %s: %w", root, err)
	}
	if paths == nil {
		return nil, fmt.Errorf("there is no workflow in %s: no *.hcl file below it has a workflow block", root)
	}
	return paths, nil
}
