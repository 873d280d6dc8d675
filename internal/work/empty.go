package work

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// This file keeps track of empty folders, which no Git tree can hold.

// emptyDirs returns the empty folders. bare has those that are in no untracked folder with files, such as a cache.
func (t *Tracker) emptyDirs() (all, bare pathSet, err error) {
	all, bare = pathSet{}, pathSet{}
	tops, err := t.untracked("--directory")
	for _, top := range tops {
		if !strings.HasSuffix(top, "/") {
			continue
		}
		var empty []string
		hasFiles := false
		_ = fs.WalkDir(os.DirFS(t.Top), path.Clean(top), func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				hasFiles = true
				return nil //nolint:nilerr // a folder that cannot be read is not known to be empty
			}
			if entry.Name() == ".git" || t.record.Ignored.covers(name) {
				hasFiles = true
				return fs.SkipDir
			}
			if inside, err := os.ReadDir(filepath.Join(t.Top, name)); err == nil && len(inside) == 0 {
				empty = append(empty, name)
			}
			return nil
		})
		if all.add(empty...); !hasFiles {
			bare.add(empty...)
		}
	}
	return all, bare, err
}

func (t *Tracker) findEmptyDirs() (err error) {
	if !t.record.Own {
		t.record.EmptyDirs, _, err = t.emptyDirs()
	}
	return err
}

// NoteEmptyDirs lists the folders that are empty as of the latest snapshot, and returns the name of the list.
func (t *Tracker) NoteEmptyDirs() (string, error) {
	empty, _, listErr := t.emptyDirs()
	content, err := json.Marshal(empty)
	if err = cmp.Or(listErr, err); err != nil {
		return "", err
	}
	name, _, err := t.writeNote(content)
	return name, err
}

// RestoreEmptyDirs makes the folders of such a list again, and removes the other empty ones.
// Unless until is zero, it leaves those that have changed after that.
func (t *Tracker) RestoreEmptyDirs(list string, until time.Time) error {
	var wanted pathSet
	content, err := t.readNote(list)
	if err == nil {
		err = json.Unmarshal(content, &wanted)
	}
	if err != nil {
		return err
	}
	if _, err := t.Snapshot(); err != nil { // Git lists no folder in which the index still has a file
		return err
	}
	_, bare, err := t.emptyDirs()
	for name := range bare {
		if until.IsZero() || !changedAt(filepath.Join(t.Top, name)).After(until) {
			t.removeEmptyDirs(name, wanted)
		}
	}
	t.makeDirs(wanted)
	return err
}

func (t *Tracker) makeDirs(names pathSet) {
	for name := range names {
		_ = os.MkdirAll(filepath.Join(t.Top, name), 0o777) // a file may have taken its place since
	}
}
