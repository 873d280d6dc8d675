package work

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// This file knows an ignored file or folder under another name. An undo would
// otherwise delete it as the run's, and no snapshot has it under its old name.

// maxKnownInside bounds how much of what is in ignored folders is also known by itself, since node_modules is vast.
const maxKnownInside = 5000

// noteIgnored records the identities of ignored paths, and of what is in them, nearest first.
func (t *Tracker) noteIgnored(names []string) {
	if t.record.IgnoredFiles == nil {
		t.record.IgnoredFiles = map[string]bool{}
	}
	room := maxKnownInside
	for pending := slices.Clone(names); len(pending) > 0; pending = pending[1:] {
		identity, isDir := t.identity(pending[0])
		if isDir {
			inside := someNames(filepath.Join(t.Top, pending[0]), max(room, 1))
			if len(inside) == 0 {
				continue // whatever it comes to hold under another name is the run's
			}
			for _, name := range inside[:min(len(inside), room)] {
				pending, room = append(pending, path.Join(pending[0], name)), room-1
			}
		}
		if identity != "" {
			t.record.IgnoredFiles[identity] = true
		}
	}
}

// someNames returns nothing for a folder that cannot be read.
func someNames(dir string, most int) []string {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(most)
	return names
}

// identity stays the same when a file or folder is moved. That of a file changes when it is written to.
// A new folder often gets the inode of one that was just removed, so it is also known by when it was made.
func (t *Tracker) identity(name string) (identity string, isDir bool) {
	var stat unix.Stat_t
	full := filepath.Join(t.Top, name)
	if unix.Lstat(full, &stat) != nil {
		return "", false
	} else if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		return fmt.Sprint(stat.Ino, bornAt(full, &stat)), true
	}
	return fmt.Sprint(stat.Ino, stat.Size, stat.Mtim.Nano()), false
}

// movedIgnored returns the new name of the ignored file or folder that a path is, or is in. It returns "" for others.
// seen keeps the answers, since many files share their folders.
func (t *Tracker) movedIgnored(name string, seen map[string]string) string {
	moved, found := seen[name]
	if found || name == "." || len(t.record.IgnoredFiles) == 0 {
		return moved
	}
	if moved = t.movedIgnored(path.Dir(name), seen); moved == "" {
		if identity, _ := t.identity(name); t.record.IgnoredFiles[identity] {
			moved = name
		}
	}
	seen[name] = moved
	return moved
}

func (t *Tracker) withoutMovedIgnored(names []string) []string {
	seen := map[string]string{}
	return slices.DeleteFunc(names, func(name string) bool { return t.movedIgnored(name, seen) != "" })
}
