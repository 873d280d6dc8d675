package claude

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/flow/flow/sdk/placeholder"
)

// While a command runs, the sandbox on Linux mounts over each protected path,
// and makes an empty read-only file for any that does not exist. The CLI removes
// these unless it is killed, and never removes its empty staging folder.
const stagingFolder = ".claude/.cc-writes"

// useSandboxIn notes that a sandbox works in dir. The function that it returns
// tidies dir, unless another call, whose mounts need the files, is still there.
func useSandboxIn(dir string) (leave func()) {
	lock, err := os.Open(dir)
	if err != nil {
		return func() {}
	}
	// A lock that a person's program holds must not block the call.
	_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	return func() {
		defer lock.Close()
		if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			removePlaceholders(dir)
		}
	}
}

func removePlaceholders(dir string) {
	for _, pattern := range placeholder.Patterns() {
		names, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, name := range names {
			path := filepath.Join(dir, name)
			if info, err := os.Lstat(path); err == nil && placeholder.Is(name, info) {
				_ = os.Remove(path)
			}
		}
	}
	// Rmdir leaves a folder that holds anything.
	_ = syscall.Rmdir(filepath.Join(dir, stagingFolder))
	_ = syscall.Rmdir(filepath.Join(dir, filepath.Dir(stagingFolder)))
}
