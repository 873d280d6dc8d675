package publish

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// Limits are what a preview may show when an agent asks for it.
type Limits struct {
	Folders []string // resolved paths, in which the project and all that it depends on must lie
	Hosts   sdk.Hosts
}

// NewLimits resolves the links in the folders now, so that no later link can move them.
func NewLimits(folders []string, hosts sdk.Hosts) Limits {
	limits := Limits{Hosts: hosts}
	for _, folder := range folders {
		limits.Folders = append(limits.Folders, realPath(folder))
	}
	return limits
}

// Locate returns the real path of a file, which need not exist, or an error if that is outside the folders.
// A relative path starts at dir.
func (l *Limits) Locate(dir, path string) (string, error) {
	full := path
	if !filepath.IsAbs(path) {
		full = dir + "/" + path // Join would take ".." before the links, which the system does not.
	}
	// A program may do either, so both must stay inside.
	if resolved := realPath(full); l.hold(resolved) && l.hold(realPath(filepath.Clean(full))) {
		return resolved, nil
	}
	return "", fmt.Errorf("%s leads outside the work; name something in %s", path, strings.Join(l.Folders, " or "))
}

func (l *Limits) hold(resolved string) bool {
	return slices.ContainsFunc(l.Folders, func(folder string) bool {
		below, err := filepath.Rel(folder, resolved)
		return err == nil && filepath.IsLocal(below)
	})
}

// check refuses a picture that a file outside the folders has shaped. The nil limits refuse none.
func (l *Limits) check(project string, dependencies []string) error {
	if l == nil {
		return nil
	}
	if sdk.Scheme(project) == "" { // It may have been exchanged for a link since it was located.
		dependencies = append([]string{project}, dependencies...)
	}
	for _, path := range dependencies {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) && !l.hold(realPath(path)) {
			return fmt.Errorf("it uses %s, which is outside the work or links to a file that is; copy that into %s",
				path, l.Folders[0])
		}
	}
	return nil
}

// realPath follows the links in an absolute path, as far as the path exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir, name := filepath.Split(strings.TrimRight(path, "/"))
	if dir == "" {
		return path
	}
	return filepath.Join(realPath(dir), name)
}
