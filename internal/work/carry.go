package work

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// headName stands for HEAD and its branch in a list of conflicts.
const headName = "HEAD"

// Carry returns the snapshot onto with the changes that lead from one snapshot to another.
// All must be whole. Nothing in the checkout changes.
//
// A conflict is a file, an entry of the index or HEAD that onto has in a third
// way. It takes the change if force is set, and otherwise stays as onto has it.
func (t *Tracker) Carry(onto, from, to Snapshot, force bool) (result Snapshot, conflicts []string, err error) {
	result, found := onto, pathSet{}
	if result.Tree, err = t.carryFiles(onto.Tree, from.Tree, to.Tree, force, found); err != nil {
		return result, nil, err
	}
	if result.Index, err = t.carryIndex(onto.Index, from.Index, to.Index, force, found); err != nil {
		return result, nil, err
	}
	sameHead := func(a, b Snapshot) bool { return a.Branch == b.Branch && a.Commit == b.Commit }
	if !sameHead(from, to) && !sameHead(onto, to) {
		if !sameHead(onto, from) {
			found.add(headName)
		}
		if force || !found[headName] {
			result.Branch, result.Commit = to.Branch, to.Commit
		}
	}
	return result, found.sorted(), nil
}

func (t *Tracker) carryFiles(onto, from, to string, force bool, conflicts pathSet) (string, error) {
	if from == to {
		return onto, nil
	} else if onto == from {
		return to, nil
	}
	wanted, wantedErr := t.Changes(from, to)
	others, err := t.Changes(from, onto)
	if err = cmp.Or(wantedErr, err); err != nil {
		return "", err
	}
	theirs, applied := map[string]Entry{}, pathSet{}
	for _, c := range others {
		theirs[c.Path] = c.New
	}
	wanted = without(wanted, func(c Change) bool {
		entry, changed := theirs[c.Path]
		if changed && entry != c.New {
			conflicts.add(c.Path)
		}
		return conflicts[c.Path] && !force
	})
	applied.add(Paths(wanted)...)
	result, err := t.withEntries(onto, wanted)
	if err != nil {
		return "", err
	}
	// A file can also stand in the way of a folder, or the reverse.
	made, err := t.Changes(onto, result)
	conflicts.add(Paths(without(made, func(c Change) bool { return applied[c.Path] }))...)
	return result, err
}

func (t *Tracker) carryIndex(onto, from, to string, force bool, conflicts pathSet) (string, error) {
	if from == to {
		return onto, nil
	} else if onto == from {
		return to, nil
	}
	var lists [3]staged
	for i, name := range []string{onto, from, to} {
		var err error
		if lists[i], err = t.readStaged(name); err != nil {
			return "", err
		}
	}
	result, before, after := lists[0], lists[1], lists[2]
	for _, name := range before.differences(after) {
		isConflict := result.differsAt(before, name) && result.differsAt(after, name)
		if isConflict {
			conflicts.add(name)
		}
		if force || !isConflict {
			result[name] = after[name]
		}
	}
	name, _, err := t.writeStaged(result.entries())
	return name, err
}

// Rebase returns the run's base with the changes that the user has made while the run was
// away, between the snapshots left and back. They then do not count as the run's.
func (t *Tracker) Rebase(base, left, back Snapshot) (Snapshot, error) {
	if t.record.Own || left == back {
		return base, nil
	}
	rebased, mixed, err := t.Carry(base, left, back, false)
	if err != nil {
		return base, err
	}
	theirs, err := t.Changes(base.Tree, rebased.Tree)
	if err != nil {
		return base, err
	}
	t.record.Mixed.add(mixed...)
	t.record.Dirty.add(Paths(theirs)...)
	return rebased, t.save()
}

// Mixed returns what the user has changed between two changes of the run's.
func (t *Tracker) Mixed() []string { return t.record.Mixed.sorted() }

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
		// Nothing says when a file was deleted, and putting it back loses nothing.
		if !c.Deleted() && changedAt(filepath.Join(t.Top, c.Path)).After(moment) {
			earlier, later = append(earlier, Change{Path: c.Path, New: c.Old}), append(later, c.Path)
		}
	}
	then = now
	if then.Tree, err = t.withEntries(now.Tree, earlier); err != nil {
		return then, nil, err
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

// changedAt returns when a file's content, name or mode last changed. Unlike its time of modification, no program can set that.
func changedAt(path string) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Ctim.Unix())
}
