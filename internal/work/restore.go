package work

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Restore takes the checkout from the snapshot now, which must be the latest, to
// another. Git's own state is restored too if both are whole snapshots.
func (t *Tracker) Restore(now, to Snapshot) error {
	changes, err := t.Changes(to.Tree, now.Tree)
	if err != nil {
		return err
	}
	if err := t.Revert(changes); err != nil || now.Index == "" || to.Index == "" {
		return err
	}
	t.restorePrivacy()
	t.makeDirs(t.record.EmptyDirs)
	if err := t.restoreIndex(now.Index, to.Index); err != nil {
		return err
	}
	if err := t.RestoreHead(now, to); err != nil {
		return err
	}
	return cmp.Or(t.restoreOperation(now.Operation, to.Operation), t.restoreSubmodules(now.Submodules, to.Submodules))
}

// Revert gives each changed file its old content, or removes it if it is new.
// The new side of the changes must be the latest snapshot.
func (t *Tracker) Revert(changes []Change) error {
	defer t.restoreDirModes(changes)
	var written []Change
	modes := map[string]fs.FileMode{}
	for _, c := range changes {
		t.makeWritable(path.Dir(c.Path))
		if c.Created() {
			if err := t.remove(c.Path); err != nil {
				return err
			}
			continue
		}
		written = append(written, Change{Path: c.Path, New: c.Old})
		if mode, found := t.oldMode(c); found {
			modes[c.Path] = mode
		}
	}
	if len(written) == 0 {
		return nil
	}
	scratch := t.scratchIndex()
	if err := t.setEntries(scratch, written); err != nil {
		return err
	}
	_, err := scratch.git("checkout-index", "--all", "--force")
	for name, mode := range modes {
		err = cmp.Or(err, os.Chmod(filepath.Join(t.Top, name), mode))
	}
	// The next snapshot must take these back in, even if a rule now ignores them.
	t.lost.add(Paths(written)...)
	t.tree = ""
	return err
}

// TakeInWhatIsInTheWay has the next snapshot take the files that a restore from one tree to
// another would overwrite, although a rule ignores them. They could otherwise not be brought back.
func (t *Tracker) TakeInWhatIsInTheWay(from, to string) error {
	changes, err := t.Changes(from, to)
	for _, c := range without(changes, func(c Change) bool { return !c.Created() }) {
		for name := c.Path; name != "."; name = path.Dir(name) {
			if info, err := t.lstat(name); err == nil && !info.IsDir() {
				t.lost.add(name)
			} else if err == nil && name == c.Path {
				t.takeInFolder(name)
			}
		}
	}
	return err
}

func (t *Tracker) takeInFolder(dir string) {
	_ = filepath.WalkDir(filepath.Join(t.Top, dir), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		} else if err == nil && !entry.IsDir() {
			t.lost.add(strings.TrimPrefix(file, t.Top+"/"))
		}
		return nil // what cannot be read cannot be overwritten either
	})
}

// scratchIndex returns the tracker's repository with an empty index.
func (t *Tracker) scratchIndex() repository {
	path := filepath.Join(t.dir, "scratch-index")
	os.Remove(path)
	os.Remove(path + ".lock")
	return t.shadow.with("GIT_INDEX_FILE=" + path)
}

// remove also takes the folders that it leaves empty, as Git does.
func (t *Tracker) remove(name string) error {
	if err := os.Remove(filepath.Join(t.Top, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	t.removeEmptyDirs(path.Dir(name), t.record.EmptyDirs)
	return nil
}

// removeEmptyDirs removes a folder and those above it, up to the first that is not empty or is to be kept.
func (t *Tracker) removeEmptyDirs(dir string, kept pathSet) {
	for dir != "." && !kept[dir] && syscall.Rmdir(filepath.Join(t.Top, dir)) == nil {
		dir = path.Dir(dir)
	}
}

// withEntries returns a tree that is another with the New entry of each change.
func (t *Tracker) withEntries(tree string, changes []Change) (string, error) {
	if len(changes) == 0 {
		return tree, nil
	}
	scratch := t.scratchIndex()
	if _, err := scratch.git("read-tree", tree); err != nil {
		return "", err
	}
	if err := t.setEntries(scratch, changes); err != nil {
		return "", err
	}
	made, err := scratch.git("write-tree")
	if err != nil {
		return "", err
	}
	return made, t.pin(made)
}

// IsLeftOut says whether the latest snapshot lacks a file that exists.
func (t *Tracker) IsLeftOut(name string) bool {
	return t.leftOut.covers(name) || t.record.Omitted.covers(name)
}

// without returns the changes that drop does not pick.
func without(changes []Change, drop func(Change) bool) []Change {
	return slices.DeleteFunc(slices.Clone(changes), drop)
}
