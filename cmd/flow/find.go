package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/flow/flow/internal/lang/config"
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
		found, err := config.FindFiles(arg, wanted)
		if err != nil {
			return nil, fmt.Errorf("cannot search %s: %w", arg, err)
		}
		if paths = append(paths, found...); len(found) == 0 {
			return nil, fmt.Errorf("there is no %s in %s", what, arg)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}
