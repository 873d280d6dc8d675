package work

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// These limits keep a snapshot quick, and the user's repository small.
const (
	// MaxFileBytes is the size of the largest file that a snapshot stores, unless Git tracks it already.
	MaxFileBytes = 50 << 20
	// maxNewFiles and maxNewBytes bound what one snapshot takes in of files that Git does not know.
	maxNewFiles, maxNewBytes = 20_000, 1 << 30
)

// A Snapshot is a checkout at one moment.
type Snapshot struct {
	Tree string // the Git tree of its files

	// The rest is set only by [Tracker.WholeSnapshot].
	Branch string // the ref that HEAD names; empty if HEAD is detached
	Commit string // empty before the first
	Index  string // names a list of what was staged
	// Operation names a copy of Git's notes on an unfinished merge, rebase or the like, if there is one.
	Operation string
	// Submodules names a list of the commits that the submodules are at, if there are any.
	Submodules string
}

// Snapshot records the files as they are now.
func (t *Tracker) Snapshot() (Snapshot, error) {
	// Git passes over a folder that it cannot read with no more than a warning, as if nothing in it had changed.
	t.shadow.warned.Store(false)
	if s, err := t.snapshotReadable(); err != nil || !t.shadow.warned.Load() {
		return s, err
	}
	stillClosed, closeAgain := t.openFolders()
	defer closeAgain()
	s, err := t.snapshotReadable()
	t.leftOut.add(stillClosed...)
	return s, err
}

func (t *Tracker) snapshotReadable() (Snapshot, error) {
	var changed string
	var looking errgroup.Group
	looking.Go(func() (err error) {
		changed, err = t.shadow.output("", "diff-files", "-z", "--name-only")
		return err
	})
	fresh, err := t.newFiles()
	if err = cmp.Or(looking.Wait(), err); err != nil {
		return Snapshot{}, err
	}

	var present []string
	var absent []Change
	candidates := pathSet{}
	candidates.add(slices.Concat(fields(changed), fresh, t.lost.sorted())...)
	clear(t.leftOut)
	for _, name := range candidates.sorted() {
		switch info, err := t.lstat(name); {
		case t.isExcluded(name):
		case err == nil && t.canStore(name, info):
			present = append(present, name)
			delete(t.lost, name)
			continue
		case err == nil && info.Mode().IsRegular():
			t.leftOut.add(name)
		}
		// A file that the index cannot have is no news, once it is gone from there.
		if _, isNew := slices.BinarySearch(fresh, name); !isNew && (!t.lost[name] || t.tree == "") {
			absent = append(absent, Change{Path: name})
		}
		if t.record.Forced[name] {
			t.lost.add(name)
		}
	}
	if len(present)+len(absent) > 0 || t.tree == "" {
		err = t.store(present, absent)
	}
	return Snapshot{Tree: t.tree}, err
}

// WholeSnapshot is [Tracker.Snapshot] with HEAD, the user's index and the rest of Git's state.
func (t *Tracker) WholeSnapshot() (s Snapshot, err error) {
	var entries []indexEntry
	var reading errgroup.Group
	reading.Go(func() (err error) {
		s.Branch, s.Commit, err = t.Head()
		return err
	})
	reading.Go(func() (err error) {
		entries, err = t.readUserIndex()
		return err
	})
	reading.Go(func() (err error) {
		s.Operation, err = t.noteOperation()
		return err
	})
	ofFiles, err := t.Snapshot()
	if err = cmp.Or(reading.Wait(), err); err != nil {
		return s, err
	}
	s.Tree = ofFiles.Tree
	if s.Submodules, err = t.noteSubmodules(entries); err != nil {
		return s, err
	}
	var isNew bool
	if s.Index, isNew, err = t.writeStaged(entries); err != nil || t.record.Own {
		return s, err // a worktree of flow's holds nothing of the user's that must be kept
	}
	if isNew {
		err = t.pinStaged(entries, s.Commit)
	}
	return s, cmp.Or(err, t.pin(s.Commit))
}

func (t *Tracker) store(present []string, absent []Change) error {
	t.tree = ""
	if err := t.setEntries(t.shadow, absent); err != nil {
		return err
	}
	if len(present) > 0 {
		_, err := t.shadow.feed(terminated(present), "update-index", "-z", "--add", "--remove", "--replace", "--stdin")
		if err != nil {
			return err
		}
	}
	tree, err := t.shadow.git("write-tree")
	if err == nil {
		err = t.pin(tree)
	}
	if err == nil {
		t.tree = tree
	}
	return err
}

// lstat fails for a path that leads through a link, which Git does not follow either.
func (t *Tracker) lstat(name string) (fs.FileInfo, error) {
	dir := filepath.Join(t.Top, path.Dir(name))
	if resolved, err := filepath.EvalSymlinks(dir); err != nil || resolved != dir {
		return nil, fs.ErrNotExist
	}
	return os.Lstat(filepath.Join(t.Top, name))
}

func (t *Tracker) canStore(name string, info fs.FileInfo) bool {
	return info.Mode()&fs.ModeSymlink != 0 || info.Mode().IsRegular() &&
		(info.Size() <= MaxFileBytes || t.record.Large[name]) && unix.Access(filepath.Join(t.Top, name), unix.R_OK) == nil
}

// LeftOut returns the files and folders that the latest snapshot lacks because they are too large or unreadable.
func (t *Tracker) LeftOut() []string {
	return slices.Sorted(slices.Values(slices.Concat(t.leftOut.sorted(), t.record.Omitted.sorted())))
}

// ChangedLeftOut returns what was left out and is gone, and what only the latest snapshot has had to leave out.
func (t *Tracker) ChangedLeftOut() []string {
	return slices.DeleteFunc(t.LeftOut(), func(name string) bool {
		return t.record.Omitted[name] && exists(filepath.Join(t.Top, name))
	})
}

func (t *Tracker) isExcluded(name string) bool {
	return t.record.Ignored.covers(name) || t.record.Omitted.covers(name)
}
