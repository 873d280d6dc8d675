package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/host/workflow"
)

func (a *app) fmtCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fmt [FILE-OR-DIR...]",
		Short: "Lay out workflows and their tests in the standard way",
		Long: "Lay out HCL files in the standard way, and list those that change. A directory, by default the\n" +
			"current one, stands for the *.hcl files under it. A file that does not parse is left as it is.\n\n" +
			"Exit codes: 0 done, 1 --check found a file to change, 2 a file could not be formatted.",
	}
	check := cmd.Flags().Bool("check", false, "only list the files that would change, and exit 1 if there are any")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		paths, err := filesToFormat(args)
		if err != nil {
			return err
		}
		var changed []string
		var problems []error
		for _, path := range paths {
			content, differs, err := workflow.Format(path)
			if differs && !*check {
				err = replaceFile(path, content)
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
			return exitCode(exitRefused)
		case *check && len(changed) > 0:
			return exitCode(exitFailed)
		}
		return nil
	}
	return cmd
}

// filesToFormat leaves out what is hidden, vendored or linked inside a directory, which may be someone else's.
func filesToFormat(args []string) (paths []string, err error) {
	if len(args) == 0 {
		args = []string{"."}
	}
	for _, arg := range args {
		switch info, err := os.Stat(arg); {
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("there is no file or directory %s", arg)
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			paths = append(paths, arg)
			continue
		case !info.IsDir():
			return nil, fmt.Errorf("%s is neither a file nor a directory", arg)
		}
		root := arg + string(filepath.Separator) // so that a link to a directory is followed
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || path == root {
				return err
			}
			name := entry.Name()
			foreign := strings.HasPrefix(name, ".") || name == "node_modules" || name == "vendor"
			if foreign && entry.IsDir() {
				return fs.SkipDir
			}
			if !foreign && entry.Type().IsRegular() && filepath.Ext(name) == ".hcl" {
				paths = append(paths, path)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("there is no *.hcl file in %s", strings.Join(args, " or "))
	}
	return paths, nil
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
	partial, err := os.CreateTemp(filepath.Dir(target), ".flow-fmt-*")
	if err != nil {
		return fmt.Errorf("cannot rewrite %s: %w", path, err)
	}
	_, err = partial.Write(content)
	if err = errors.Join(err, partial.Chmod(info.Mode()), partial.Sync(), partial.Close()); err == nil {
		err = os.Rename(partial.Name(), target)
	}
	if err != nil {
		os.Remove(partial.Name())
		return fmt.Errorf("cannot rewrite %s: %w", path, err)
	}
	return nil
}
