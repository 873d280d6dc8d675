package work

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// AsOf returns the checkout as it was at a moment of which there is no snapshot, such as a
// crash. It goes by when each file last changed: one that has changed since the moment is
// taken from the snapshot before it. Those files are returned too.
func (t *Tracker) AsOf(moment time.Time, before, now Snapshot) (then Snapshot, later []string, err error) {
	changes, err := t.Changes(before.Tree, now.Tree)
	if err != nil {
		return then, nil, err
	}
	var earlier []Change
	for _, c := range changes {
		if t.CameAfter(moment, c) {
			earlier, later = append(earlier, Change{Path: c.Path, New: c.Old}), append(later, c.Path)
		}
	}
	then = now
	if then.Tree, err = t.withEntries(now.Tree, earlier); err != nil {
		return then, nil, err
	}
	if t.operationChangedAfter(moment) {
		then.Operation = before.Operation
	}
	if now.Submodules != before.Submodules && t.submoduleMovedAfter(moment, now.Submodules) {
		then.Submodules = before.Submodules
	}
	if info, err := os.Stat(t.headLog); err == nil && info.ModTime().After(moment) {
		then.Branch, then.Commit, then.Index = before.Branch, before.Commit, before.Index
		return then, later, nil
	}
	if len(later) == 0 || before.Index == now.Index {
		return then, later, nil
	}
	old, oldErr := t.readStaged(before.Index)
	index, err := t.readStaged(now.Index)
	if err = cmp.Or(oldErr, err); err != nil {
		return then, nil, err
	}
	for _, name := range later {
		index[name] = old[name]
	}
	then.Index, _, err = t.writeStaged(index.entries())
	return then, slices.Clip(later), err
}

// CameAfter says whether a change that leads to the present files was made after a moment.
// Nothing says when a file was deleted, and putting it back loses nothing.
func (t *Tracker) CameAfter(moment time.Time, c Change) bool {
	return !c.Deleted() && changedAt(filepath.Join(t.Top, c.Path)).After(moment)
}

// changedAt returns when a file's content, name or mode last changed.
// Unlike its time of modification, no program can set that.
func changedAt(path string) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Ctim.Unix())
}
