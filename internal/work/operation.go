package work

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// operationMarks are the files and folders that tell Git of an unfinished merge, rebase, cherry-pick, revert or am.
// With a mark too many or too few, the next commit gets the wrong parents.
var operationMarks = []string{
	"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply", "sequencer",
}

// operationFiles also has what goes with those, and what Git can leave behind when it has finished.
var operationFiles = append([]string{"MERGE_MSG", "MERGE_MODE", "MERGE_AUTOSTASH", "REBASE_HEAD"}, operationMarks...)

// HasUnfinishedOperation says whether a merge, rebase or the like is under way.
func (c Checkout) HasUnfinishedOperation() bool {
	return slices.ContainsFunc(operationMarks, func(name string) bool { return exists(filepath.Join(c.gitDir, name)) })
}

// noteOperation copies the files of an unfinished operation, and returns the name of the copy, or "" if there is none.
func (t *Tracker) noteOperation() (string, error) {
	if !t.HasUnfinishedOperation() {
		return "", nil
	}
	contents, gitDir := map[string][]byte{}, os.DirFS(t.gitDir)
	for _, top := range operationFiles {
		err := fs.WalkDir(gitDir, top, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				contents[name], err = fs.ReadFile(gitDir, name)
			}
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return writeMap(t, contents)
}

func (t *Tracker) restoreOperation(now, to string) error {
	if now == to {
		return nil
	}
	contents, err := readMap[[]byte](t, to)
	if err != nil {
		return err
	}
	for _, name := range operationFiles {
		if err := os.RemoveAll(filepath.Join(t.gitDir, name)); err != nil {
			return err
		}
	}
	for name, content := range contents {
		if err := writeWithFolders(filepath.Join(t.gitDir, name), content); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tracker) operationChangedAfter(moment time.Time) bool {
	return slices.ContainsFunc(operationMarks, func(name string) bool {
		return changedAt(filepath.Join(t.gitDir, name)).After(moment)
	})
}

// writeWithFolders leaves the permissions to the user's umask, as Git does.
func writeWithFolders(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}
