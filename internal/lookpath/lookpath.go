// Package lookpath finds a program as a shell would if it ran in another
// directory and environment. [exec.LookPath] knows only this process's own.
package lookpath

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Find returns the path of the program name for a process that has the working
// directory dir and the environment env. Like os/exec, it passes over relative
// entries of PATH, through which a checkout could shadow a system program.
func Find(name, dir string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		return exec.LookPath(name)
	}
	for _, folder := range filepath.SplitList(pathOf(env)) {
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

func pathOf(env []string) string {
	for _, entry := range slices.Backward(env) {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			return path
		}
	}
	return ""
}
