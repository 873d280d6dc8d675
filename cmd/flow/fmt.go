package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/lang/config"
)

func (a *app) fmtCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fmt [FILE-OR-DIR...]",
		Short: "Format workflows and their tests",
		Long: "Format HCL files in the standard way, and list those that change. A directory, by default the\n" +
			"current one, stands for the *.hcl files under it. A file that does not parse is left as it is.\n\n" +
			"Exit codes: 0 done, 1 --check found a file to change, 2 a file could not be formatted.",
	}
	check := cmd.Flags().Bool("check", false, "only list the files that would change, and exit 1 if there are any")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		paths, err := findFiles(args, "*.hcl file", isOwnFile)
		if err != nil {
			return err
		}
		var changed []string
		var problems []error
		for _, path := range paths {
			content, differs, err := config.Format(config.Disk, path)
			if differs && !*check {
				if err = replaceFile(path, content); err != nil {
					err = fmt.Errorf("cannot rewrite %s: %w", path, err)
				}
			}
			if err != nil {
				problems = append(problems, err)
			} else if differs {
				changed = append(changed, path)
			}
		}
		switch err := a.out.Formatted(changed, problems); {
		case err != nil:
			return err
		case len(problems) > 0:
			return cli.Refused
		case *check && len(changed) > 0:
			return cli.Failed
		}
		return nil
	}
	return cmd
}

// isOwnFile is false of a link, whose target may be someone else's.
func isOwnFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// replaceFile changes a file's content all at once. It keeps the mode, and writes through a link.
func replaceFile(path string, content []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	partial, err := files.Create(filepath.Dir(target), 0o600)
	if err != nil {
		return err
	}
	_, err = partial.Write(content)
	if err := errors.Join(err, partial.Chmod(info.Mode())); err != nil {
		partial.Discard()
		return err
	}
	return partial.Commit(target, files.SyncContent)
}
