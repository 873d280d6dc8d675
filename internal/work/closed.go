package work

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// closedFolders returns the folders of the work that cannot be read, even after a call of open with their full path.
func (t *Tracker) closedFolders(open func(dir string)) (closed []string) {
	isClosed := func(dir string) bool { return unix.Access(dir, unix.R_OK|unix.X_OK) != nil }
	_ = filepath.WalkDir(t.Top, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == t.Top {
			return nil //nolint:nilerr // a folder that is gone hides nothing
		}
		name := strings.TrimPrefix(dir, t.Top+"/")
		if entry.Name() == ".git" || t.isExcluded(name) {
			return fs.SkipDir
		} else if !isClosed(dir) {
			return nil
		}
		if open(dir); isClosed(dir) {
			closed = append(closed, name+"/")
			return fs.SkipDir
		}
		return nil
	})
	return closed
}

// openFolders makes the user's own folders readable until closeAgain is called.
func (t *Tracker) openFolders() (stillClosed []string, closeAgain func()) {
	var closers []func()
	stillClosed = t.closedFolders(func(dir string) {
		if info, err := os.Lstat(dir); err == nil && os.Chmod(dir, info.Mode()|0o500) == nil {
			closers = append(closers, func() { _ = os.Chmod(dir, info.Mode()) }) // it has just worked
		}
	})
	return stillClosed, func() {
		for _, closeOne := range slices.Backward(closers) {
			closeOne()
		}
	}
}
