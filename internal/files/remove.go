// Package files writes and removes files in ways that hold up to crashes and to what stages leave behind.
package files

import (
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll also takes the read-only folders that stages leave, such as a Go module cache.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	OpenUp(dir, 0o700)
	return os.RemoveAll(dir)
}

// OpenUp adds permissions to a folder and to all those below it, as far as this user may. It follows no link.
func OpenUp(dir string, permissions fs.FileMode) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry == nil || !entry.IsDir() {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.Mode()&permissions != permissions {
			_ = os.Chmod(path, info.Mode()|permissions)
		}
		return nil
	})
}
