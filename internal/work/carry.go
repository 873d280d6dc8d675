package work

import (
	"cmp"
)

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
	// takes says whether a part that changes only as a whole is to have its new value.
	takes := func(name, onto, from, to string) bool {
		if from != to && onto != to && onto != from {
			found.add(name)
		}
		return from != to && (force || !found[name])
	}
	head := func(s Snapshot) string { return s.Branch + " " + s.Commit }
	if takes("HEAD", head(onto), head(from), head(to)) {
		result.Branch, result.Commit = to.Branch, to.Commit
	}
	if takes("the unfinished merge or rebase", onto.Operation, from.Operation, to.Operation) {
		result.Operation = to.Operation
	}
	if takes("the commits of submodules", onto.Submodules, from.Submodules, to.Submodules) {
		result.Submodules = to.Submodules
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
