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
		name := entry.Name()
		return name != checksDir && !strings.HasPrefix(name, trashPrefix) && !Folder(filepath.Join(dir, name)).IsRun()
	})
}

const checksDir = ".checks"

// ChecksDir is where runs remember the checks of their agents. It is beside them, since no confined program may write
// there. It is "" if the runs are kept in a repository, where the agents of a run that is kept elsewhere may work.
func (f Folder) ChecksDir() string {
	runs := filepath.Dir(string(f))
	if work.InRepository(runs) {
		return ""
	}
	return filepath.Join(runs, checksDir)
}
