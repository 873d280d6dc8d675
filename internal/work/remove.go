package work

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/internal/filelock"
	"github.com/flow/flow/internal/files"
)

// List returns the worktrees below root.
func List(root string) (all []*Worktree, err error) {
	records, _ := fs.Glob(os.DirFS(root), ".*"+recordSuffix)
	for _, record := range records {
		w, err := read(filepath.Join(root, strings.TrimSuffix(record[1:], recordSuffix)))
		if err != nil {
			return nil, err
		}
		all = append(all, w)
	}
	return all, nil
}

// RemoveAll takes the worktrees below root out of their repositories. A branch
// stays, unless flow named it and nothing was committed to it.
// The caller has asked [CheckSaved] before, and deletes root afterwards.
func RemoveAll(root string) error {
	all, err := List(root)
	for _, w := range all {
		if exists(w.GitDir) && !w.Removed {
			err = errors.Join(err, w.remove(false))
		}
	}
	return err
}

// RemoveMerged removes the worktree of this name below root with its files and its branch, unless it has before.
func RemoveMerged(root, name string) error {
	w, err := read(filepath.Join(root, name))
	if errors.Is(err, fs.ErrNotExist) || err == nil && w.Removed { // A fork has no record of one that was gone.
		return nil
	} else if err != nil {
		return err
	}
	if err := w.remove(true); err != nil {
		return err
	}
	if err := files.RemoveAll(w.discardedDir()); err != nil {
		return err
	}
	w.Ready, w.Removed = false, true
	return w.write()
}

// remove deletes a branch that has commits only if its work is merged.
func (w *Worktree) remove(merged bool) error {
	lock, err := filelock.Wait(context.Background(), w.GitDir)
	if err != nil {
		return err
	}
	defer lock.Release()
	// Git would stop halfway at a read-only folder, and what it left would look like unsaved work.
	// So the files go aside in one step, and Git only has to forget them.
	moveErr := os.Rename(w.dir, w.discardedDir())
	if moveErr != nil && !errors.Is(moveErr, fs.ErrNotExist) {
		return moveErr
	}
	origin := repository{dir: w.GitDir}.with("GIT_DIR=.")
	args := []string{"worktree", "remove", "--force", w.dir}
	if !w.Ready {
		args = append(args, "--force") // Git locks a worktree while it makes it
	}
	if _, err := origin.git(args...); err != nil && w.Ready && moveErr == nil {
		return errors.Join(err, os.Rename(w.discardedDir(), w.dir)) // somebody has locked it, for instance
	}
	for _, s := range w.Submodules {
		// The user may have removed the submodule since, and Git's record of the worktree with it.
		_, _ = repository{dir: s.GitDir}.with("GIT_DIR=.", "GIT_WORK_TREE=.").git("worktree", "remove", "--force", s.Dir)
	}
	if tip, _ := origin.git("rev-parse", "--verify", "--quiet", w.ref()); w.Generated && (merged || tip == w.Base) {
		_, _ = origin.git("branch", "--delete", "--force", w.Branch) // Git keeps one that is checked out elsewhere
	}
	return nil
}

// discardedDir is where the files of a worktree wait to be deleted.
func (w *Worktree) discardedDir() string { return recordOf(w.dir) + ".discarded" }
