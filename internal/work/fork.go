package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/files"
)

// An Origin is a checkout of one run as it was at some moment, of which a fork of that run gets a worktree.
type Origin struct {
	Top     string
	Made    *Worktree // its record, or nil if it is the user's own
	Tracker string    // the directory of the run's tracker of it, which may not exist
	// Repository, if set, is a copy of the checkout's repository, which the fork is to use.
	Repository string

	Commit string // that HEAD was at
	Tree   string // of its files; empty if they are those of the commit
	// Trees are those of all its checkpoints until then, which the fork must keep when the first run is gone.
	Trees []string
	// Merged are those of the run's worktrees that were removed by then. They may be of another repository.
	Merged []string
}

// Dir returns the top of the worktree, by the name that the run knows it by.
func (w *Worktree) Dir() string { return w.dir }

// PlanFork settles the directory and the branch of a fork's worktree, and makes nothing.
// The request gives only its root and its names.
func (m Maker) PlanFork(ctx context.Context, origin Origin, r Request) (*Worktree, error) {
	if origin.Commit == "" {
		return nil, fmt.Errorf("a fork works in a worktree, and Git can make none, since %s had no commit yet", origin.Top)
	}
	r.From, r.Base = origin.repository(), origin.Commit
	w, err := m.plan(ctx, r, filepath.Join(r.Root, r.Name))
	if err != nil {
		return nil, fmt.Errorf("cannot make a worktree of %s: %w", origin.Top, err)
	}
	if made := origin.Made; made != nil {
		w.Owner, w.Items, w.Subdir, w.Copied = made.Owner, made.Items, made.Subdir, made.Copied
	}
	return w, nil
}

// repository returns a directory in which Git finds the origin's repository, even if the checkout has been removed.
func (o Origin) repository() string {
	if o.Made != nil && !isCheckout(o.Top) {
		return o.Made.GitDir
	}
	return cmp.Or(o.Repository, o.Top)
}

// Fork makes a planned worktree, with a tracker in the directory that trackerOf gives for its top.
//
// No checkpoint has the files that Git ignores, such as installed packages, and yet the work may need them.
// So they are copied as they are now, except for whatever is in the directory runs.
func (m Maker) Fork(ctx context.Context, origin Origin, w *Worktree, trackerOf func(string) string, runs string) error {
	if err := m.add(ctx, Request{Owner: w.Owner, From: origin.repository(), Root: filepath.Dir(w.dir)}, w); err != nil {
		return err
	}
	located, err := Locate(w.dir, m.Env)
	if err != nil {
		return err
	}
	t, err := Track(located, trackerOf(located.Top), w)
	if err != nil {
		return err
	}
	if err := t.inherit(origin, runs); err != nil {
		return err
	}
	if err := os.MkdirAll(w.WorkDir(), 0o755); err != nil { // Git has no record of an empty directory
		return err
	}
	w.Ready = true
	return w.write()
}

// inherit gives a new worktree the origin's files, and its tracker what the origin's knows.
func (t *Tracker) inherit(origin Origin, runs string) error {
	earlier, err := readTracker(origin.Tracker)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := t.pin(append(slices.Clip(origin.Trees), origin.Commit)...); err != nil {
		return fmt.Errorf("the repository no longer has the run's checkpoints: %w", err)
	}
	_ = t.pin(origin.Merged...) // Only the diffs of their stages need them.
	if err := files.Copy(filepath.Join(origin.Tracker, notesDir), filepath.Join(t.dir, notesDir)); err != nil {
		return err
	}
	now, err := t.Snapshot()
	if err != nil {
		return err
	}
	if err := t.Restore(now, Snapshot{Tree: cmp.Or(origin.Tree, now.Tree)}); err != nil {
		return err
	}
	if _, err := t.Snapshot(); err != nil { // which takes in the files that a rule would now keep out
		return err
	}
	t.record.Secrets = earlier.Secrets
	maps.Copy(t.record.Modes, earlier.Modes)
	t.restorePrivacy()
	for _, name := range origin.uncheckpointed(earlier) {
		if err := t.copyIn(origin.Top, name, runs); err != nil {
			return err
		}
	}
	return t.save()
}

// uncheckpointed returns the files and folders in the origin that are no part of the work.
func (o Origin) uncheckpointed(record trackerRecord) []string {
	names := pathSet{}
	names.add(slices.Concat(record.Ignored.sorted(), record.Omitted.sorted())...)
	if o.Made != nil {
		for _, name := range o.Made.Copied {
			names.add(filepath.Join(o.Made.Subdir, name))
		}
	}
	// A checkout that is gone has none.
	listed, _ := repository{dir: o.Top}.output("", "ls-files", "-z", "--others", "--ignored", "--exclude-standard",
		"--directory")
	names.add(fields(listed)...)
	return names.sorted()
}

// copyIn copies a file or a folder from another checkout, and keeps it out of the work.
func (t *Tracker) copyIn(top, name, runs string) error {
	from, to := filepath.Join(top, name), filepath.Join(t.Top, name)
	holdsRuns := strings.HasPrefix(runs+"/", from+"/")
	isInRuns := strings.HasPrefix(from, runs+"/") && !strings.HasPrefix(top, runs+"/")
	if holdsRuns || isInRuns || !exists(from) || exists(to) {
		return nil
	}
	above := filepath.Dir(to)
	for !exists(above) {
		above = filepath.Dir(above)
	}
	if resolved, err := filepath.EvalSymlinks(above); err != nil || resolved != above {
		return nil //nolint:nilerr // At the checkpoint a link was in its way, which may lead out of the worktree.
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	t.record.Ignored.add(name)
	return files.Copy(from, to)
}

// AbandonFork takes the worktrees, branches and refs of a fork that was never launched out of their repositories.
func AbandonFork(worktreesDir, trackersDir string) error {
	worktrees, err := List(worktreesDir)
	for _, w := range worktrees {
		w.Generated = true // Even a branch that its workflow has named is of no use to anybody.
		err = errors.Join(err, w.write())
	}
	return errors.Join(err, RemoveAll(worktreesDir), Forget(trackersDir))
}
