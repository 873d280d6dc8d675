package work

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// This file keeps the permissions that Git does not, so that a private file or folder comes back private.

// noteMode records the permissions of a file and of the folders above it, if they are unusual.
func (t *Tracker) noteMode(name string, info fs.FileInfo) {
	if mode := info.Mode().Perm(); info.Mode().IsRegular() && mode != 0o644 && mode != 0o755 {
		t.addMode(mode, name)
	}
	for dir := path.Dir(name); dir != "." && !t.seenDirs[dir]; dir = path.Dir(dir) {
		t.seenDirs.add(dir)
		if info, err := os.Lstat(filepath.Join(t.Top, dir)); err == nil && info.IsDir() && info.Mode().Perm() != 0o755 {
			t.addMode(info.Mode().Perm(), dir+"/")
		}
	}
}

func (t *Tracker) addMode(mode fs.FileMode, name string) {
	if t.record.Modes[mode] == nil {
		t.record.Modes[mode] = pathSet{}
	}
	t.record.Modes[mode].add(name)
}

func (t *Tracker) notedMode(name string) (mode fs.FileMode, found bool) {
	for mode, names := range t.record.Modes {
		if names[name] {
			return mode, true
		}
	}
	return 0, false
}

// oldMode returns the permissions for the old side of a change, unless those that Git gives it will do.
func (t *Tracker) oldMode(c Change) (mode fs.FileMode, found bool) {
	if mode, found := t.notedMode(c.Path); found && c.Old.Mode == fileMode(mode&0o100 != 0) {
		return mode, true
	}
	if info, err := t.lstat(c.Path); err == nil && c.Old.Mode == c.New.Mode && info.Mode().IsRegular() {
		return info.Mode().Perm(), true
	}
	return 0, false
}

// restoreDirModes gives the folders above changed files the unusual permissions that they had.
func (t *Tracker) restoreDirModes(changes []Change) {
	done := pathSet{}
	for _, c := range changes {
		for dir := path.Dir(c.Path); dir != "." && !done[dir]; dir = path.Dir(dir) {
			done.add(dir)
			mode, found := t.notedMode(dir + "/")
			if info, err := t.lstat(dir); found && err == nil && info.IsDir() && info.Mode().Perm() != mode {
				_ = os.Chmod(filepath.Join(t.Top, dir), info.Mode()&^fs.ModePerm|mode) // only its owner can
			}
		}
	}
}

// restorePrivacy closes the files and folders that others could not read at the start, and now can.
// No snapshot shows that, as when git stash has written a file anew with the same content.
func (t *Tracker) restorePrivacy() {
	const readByAll, forOthers = 0o044, 0o077
	for mode, names := range t.record.Modes {
		if mode&readByAll == readByAll {
			continue
		}
		for name := range names {
			info, err := t.lstat(path.Clean(name))
			if err == nil && info.Mode()&fs.ModeSymlink == 0 && info.Mode()&readByAll&^mode != 0 {
				_ = os.Chmod(filepath.Join(t.Top, name), info.Mode()&^(forOthers&^mode)) // only its owner can
			}
		}
	}
}

// fileMode returns the mode that Git gives a file.
func fileMode(isExecutable bool) string {
	if isExecutable {
		return "100755"
	}
	return "100644"
}

// makeWritable opens a folder that an agent has made read-only, and those above it that it has closed.
func (t *Tracker) makeWritable(dir string) {
	if _, err := os.Lstat(filepath.Join(t.Top, dir)); errors.Is(err, fs.ErrPermission) && dir != "." {
		t.makeWritable(path.Dir(dir))
	}
	if info, err := t.lstat(dir); err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 {
		_ = os.Chmod(filepath.Join(t.Top, dir), info.Mode()|0o700) // if that fails, so does the write, with its reason
	}
}
