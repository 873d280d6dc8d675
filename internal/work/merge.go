package work

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/words"
)

// These name the two sides of a merge, in Git's markers and messages.
const currentSide, incomingSide = "current", "incoming"

// Seed gives a new worktree the files of a snapshot of the checkout that it was made from.
// What that snapshot has had to leave out stays as Git has checked it out.
func (t *Tracker) Seed(tree string, leftOut []string) error {
	now, err := t.Snapshot()
	if err != nil {
		return err
	}
	changes, err := t.Changes(tree, now.Tree)
	if err != nil {
		return err
	}
	unknown := pathSet{}
	unknown.add(leftOut...)
	return t.Revert(without(changes, func(c Change) bool { return unknown.covers(c.Path) }))
}

// Merge returns the tree onto with the changes of a span. Nothing in the checkout changes. If the two
// conflict, the tree has the markers, and conflict names the note that [Tracker.Unresolved] takes.
// who says in that note whose work the span is.
//
// Git merges in the tracker's own directory, which has no hook, filter or merge driver.
func (t *Tracker) Merge(onto string, work Span, who string) (tree, conflict string, err error) {
	changes, err := t.Changes(work.From, work.To)
	if err != nil {
		return "", "", err
	}
	// What is no part of the work here does not become one by way of another checkout.
	kept := without(changes, func(c Change) bool { return t.record.Ignored.covers(c.Path) })
	if len(kept) == 0 {
		return onto, "", nil
	} else if len(kept) < len(changes) {
		if work.To, err = t.withEntries(work.From, kept); err != nil {
			return "", "", err
		}
	}
	if onto == work.From {
		return work.To, "", nil
	}
	if err := t.nameSides(work.From, onto, work.To); err != nil {
		return "", "", err
	}
	var output strings.Builder
	err = t.shadow.stream("", &output, "-c", "merge.conflictStyle=diff3", "-c", "merge.directoryRenames=false",
		"merge-tree", "--write-tree", "-z", currentSide, incomingSide)
	listed := fields(output.String())
	switch exit, _ := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		return listed[0], "", nil
	case exit != nil && exit.ExitCode() == 1 && len(listed) > 0:
		return t.noteConflict(listed[0], listed[1:], who)
	}
	return "", "", fmt.Errorf("cannot merge (merging needs Git 2.38 or later): %w", err)
}

// nameSides makes a commit of each tree, since git merge-tree takes a base of one's own only from version 2.40.
func (t *Tracker) nameSides(base, current, incoming string) error {
	author := t.shadow.with("GIT_AUTHOR_NAME=flow", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=flow", "GIT_COMMITTER_EMAIL=")
	parent, err := author.git("commit-tree", "-m", "base", base)
	if err != nil {
		return err
	}
	for side, tree := range map[string]string{currentSide: current, incomingSide: incoming} {
		commit, err := author.git("commit-tree", "-m", side, "-p", parent, tree)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(t.dir, "refs", side), []byte(commit+"\n"), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Keep keeps a tree that [Tracker.Merge] has returned from Git's garbage collection.
func (t *Tracker) Keep(tree string) error { return t.pin(tree) }

// CheckMergeable refuses a worktree whose latest snapshot lacks some of its work, which a merge into top would lose.
func (t *Tracker) CheckMergeable(top string) error {
	names := slices.DeleteFunc(t.LeftOut(), func(name string) bool {
		return t.record.Omitted[name] && exists(filepath.Join(top, name))
	})
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("these are too large or unreadable to be merged, so move them out of %s, and resume: %s",
		t.Top, words.Some(names))
}

// CheckWay refuses changes to the latest snapshot that would overwrite a file which no snapshot has.
func (t *Tracker) CheckWay(changes []Change) error {
	known, blocking := pathSet{}, pathSet{}
	known.add(Paths(without(changes, Change.Created))...)
	note := func(file string, entry fs.DirEntry, err error) error {
		if name := strings.TrimPrefix(file, t.Top+"/"); (err != nil || !entry.IsDir()) && !known[name] {
			blocking.add(name)
		}
		return nil
	}
	for _, c := range without(changes, func(c Change) bool { return !c.Created() }) {
		for name := c.Path; name != "."; name = path.Dir(name) {
			if info, err := t.lstat(name); err == nil && (!info.IsDir() || name == c.Path) {
				_ = filepath.WalkDir(filepath.Join(t.Top, name), note) // which note never fails
			}
		}
	}
	if len(blocking) == 0 {
		return nil
	}
	return fmt.Errorf("the merge would overwrite files that no checkpoint holds, so move them away, and resume: %s",
		words.Some(blocking.sorted()))
}

// Remaining returns what is still to be written of a merge, from the latest snapshot, which is now.
// A crash may have left each of its files as it was, as it is to be, or gone. edited has those in any other state.
func (t *Tracker) Remaining(now string, merge Span) (remaining []Change, edited []string, err error) {
	wanted, wantedErr := t.Changes(merge.From, merge.To)
	since, err := t.Changes(merge.From, now)
	present := map[string]Entry{}
	for _, c := range since {
		present[c.Path] = c.New
	}
	for _, c := range wanted {
		switch entry, changed := present[c.Path]; {
		case !changed:
			remaining = append(remaining, c)
		case entry == c.New:
		case entry.exists():
			edited = append(edited, c.Path)
		default:
			remaining = append(remaining, Change{Path: c.Path, New: c.New})
		}
	}
	return remaining, edited, cmp.Or(wantedErr, err)
}

// Apply makes changes to the files. Their old side must be the latest snapshot.
func (t *Tracker) Apply(changes []Change) error {
	reversed := make([]Change, len(changes))
	for i, c := range changes {
		reversed[i] = Change{Path: c.Path, Old: c.New, New: c.Old}
	}
	return t.Revert(reversed)
}
