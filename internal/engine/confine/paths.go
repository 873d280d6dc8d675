package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// resolve follows the links in a path, as far as the path exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if path = filepath.Clean(path); path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

func resolveAll(paths []string) (resolved []string) {
	for _, path := range paths {
		resolved = append(resolved, resolve(path))
	}
	return resolved
}

// linkIn returns a link on the way to an absolute path that lies in one of some real folders, or "".
func linkIn(folders []string, path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Readlink(path); err == nil && within(folders, resolve(filepath.Dir(path))) {
			return path
		}
	}
	return ""
}

func within(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return contains(folder, path) })
}

// contains says whether a path is a folder, or lies below it.
func contains(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if text, found := strings.CutPrefix(entry, name+"="); found {
			return text
		}
	}
	return ""
}
