package sdk

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/flow/flow/internal/files"
)

// EnsureFile gives a private file this content, unless it has it already, and makes its folder if need be.
// The file changes in one step, so that calls which run side by side can share it.
func EnsureFile(path string, content []byte) error {
	if stored, err := os.ReadFile(path); err == nil && bytes.Equal(stored, content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return files.Write(path, content, 0o600, files.Unsynced)
}
