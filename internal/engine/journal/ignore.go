package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/work"
)

const ignoreFile = ".gitignore"

// hideFromGit keeps a run that lies inside a repository out of its commits. It
// marks the whole directory of runs, unless that also holds files of the user's.
func (f Folder) hideFromGit() error {
	runs := filepath.Dir(string(f))
	if !work.InRepository(runs) {
		return nil
	}
	const everything = "*\n"
	content, err := os.ReadFile(filepath.Join(runs, ignoreFile))
	if string(content) == everything {
		return nil
	}
	dir := string(f)
	if errors.Is(err, fs.ErrNotExist) && holdsOnlyRuns(runs) {
		dir = runs
	}
	return os.WriteFile(filepath.Join(dir, ignoreFile), []byte(everything), 0o600)
}

func holdsOnlyRuns(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err == nil && !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return !strings.HasPrefix(entry.Name(), trashPrefix) && !Folder(filepath.Join(dir, entry.Name())).IsRun()
	})
}
