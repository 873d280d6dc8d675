package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
	var unused []*Worktree
	for _, w := range all {
		if !exists(w.GitDir) || w.Removed {
			continue
		}
		if removeErr := w.remove(); removeErr != nil {
			err = errors.Join(err, removeErr)
		} else if tip, _ := inGitDir(w.GitDir).git("rev-parse", "--verify", "--quiet", w.ref()); tip == w.Base {
			unused = append(unused, w)
		}
	}
	return errors.Join(err, deleteBranches(unused))
}

// RemoveMerged removes the worktrees of these names below root with their files and their branches,
// unless it has before. It stops at the first that it cannot remove.
func RemoveMerged(ctx context.Context, root string, names []string) (err error) {
	var removed []*Worktree
	for _, name := range names {
		var w *Worktree
		if w, err = read(filepath.Join(root, name)); errors.Is(err, fs.ErrNotExist) || err == nil && w.Removed {
			err = nil // A fork has no record of one that was gone.
			continue
		}
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			break
		}
		if err = w.remove(); err == nil {
			err = files.RemoveAll(w.discardedDir())
		}
		if err != nil {
			err = fmt.Errorf("the work of %s is merged, and its worktree cannot be removed: %w", w.Owner, err)
			break
		}
		removed = append(removed, w)
	}
	if branchErr := deleteBranches(removed); branchErr != nil {
		return errors.Join(err, branchErr)
	}
	for _, w := range removed {
		w.Ready, w.Removed = false, true
		err = errors.Join(err, w.write())
	}
	return err
}

// deleteBranches deletes those that flow has named. Git looks at every
// worktree to do that, so it comes after the worktrees are gone, and for many at once.
func deleteBranches(of []*Worktree) error {
	branches := map[string][]string{}
	for _, w := range of {
		if w.Generated {
			branches[w.GitDir] = append(branches[w.GitDir], w.Branch)
		}
	}
	for gitDir, all := range branches {
		lock, err := filelock.Wait(context.Background(), gitDir)
		if err != nil {
			return err
		}
		for some := range slices.Chunk(all, mostArguments) {
			// Git keeps one that is checked out elsewhere, and goes on with the others.
			_, _ = inGitDir(gitDir).git(append([]string{"branch", "--delete", "--force"}, some...)...)
		}
		lock.Release()
	}
	return nil
}

func inGitDir(dir string) repository { return repository{dir: dir}.with("GIT_DIR=.") }

// remove takes the worktree out of its repository, and leaves its branch.
func (w *Worktree) remove() error {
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
	args := []string{"worktree", "remove", "--force", w.dir}
	if !w.Ready {
		args = append(args, "--force") // Git locks a worktree while it makes it
	}
	if _, err := inGitDir(w.GitDir).git(args...); err != nil && w.Ready && moveErr == nil {
		return errors.Join(err, os.Rename(w.discardedDir(), w.dir)) // somebody has locked it, for instance
	}
	for _, s := range w.Submodules {
		// The user may have removed the submodule since, and Git's record of the worktree with it.
		_, _ = repository{dir: s.GitDir}.with("GIT_DIR=.", "GIT_WORK_TREE=.").git("worktree", "remove", "--force", s.Dir)
	}
	return nil
}

// discardedDir is where the files of a worktree wait to be deleted.
func (w *Worktree) discardedDir() string { return recordOf(w.dir) + ".discarded" }
