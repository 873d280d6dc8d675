package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// findFiles returns the files that args name, and the wanted ones in the folders that they name, by default the
// current one. It leaves out what is hidden or vendored. A folder without any is an error, since a check of nothing
// would pass.
func findFiles(args []string, what string, wanted func(path string) bool) (paths []string, err error) {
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
		before := len(paths)
		err := fs.WalkDir(os.DirFS(arg), ".", func(below string, entry fs.DirEntry, err error) error {
			if err != nil || below == "." {
				return err
			}
			name, path := entry.Name(), filepath.Join(arg, below)
			foreign := strings.HasPrefix(name, ".") || name == "node_modules" || name == "vendor"
			if foreign && entry.IsDir() {
				return fs.SkipDir
			}
			if !foreign && !entry.IsDir() && filepath.Ext(name) == ".hcl" && wanted(path) {
				paths = append(paths, path)
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("cannot search %s: %w", arg, err)
		}
		if len(paths) == before {
			return nil, fmt.Errorf("there is no %s in %s", what, arg)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}
