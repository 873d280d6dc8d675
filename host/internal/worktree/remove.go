package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/internal/filelock"
)

// ErrUnsaved is a worktree that holds work which is nowhere else.
var ErrUnsaved = errors.New("a worktree has unsaved work")

func list(root string) (all []*Worktree, err error) {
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

// CheckSaved returns [ErrUnsaved] unless all the work in the worktrees below root is on a branch.
func CheckSaved(root string) error {
	all, err := list(root)
	for _, w := range all {
		if !w.Ready || !exists(w.dir) {
			continue
		}
		changes, statusErr := git(w.dir, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
		loose, listErr := git(w.dir, "rev-list", "--max-count=1", "HEAD", "--not", "--branches", "--tags", "--remotes")
		switch {
		case statusErr != nil || listErr != nil:
			return fmt.Errorf("%w, for all that Git can tell; delete %s if it is not needed", ErrUnsaved, w.dir)
		case changes != "":
			return fmt.Errorf("%w; commit or discard it in %s", ErrUnsaved, w.dir)
		case loose != "":
			return fmt.Errorf("%w; put the commits in %s on a branch", ErrUnsaved, w.dir)
		}
	}
	return err
}

// RemoveAll takes the worktrees below root out of their repositories. A branch
// stays, unless flow named it and nothing was committed to it.
func RemoveAll(root string) error {
	if err := CheckSaved(root); err != nil {
		return err
	}
	all, err := list(root)
	for _, w := range all {
		if exists(w.GitDir) {
			err = errors.Join(err, w.remove())
		}
	}
	return err
}

func (w *Worktree) remove() error {
	lock, err := filelock.Wait(context.Background(), w.GitDir)
	if err != nil {
		return err
	}
	defer lock.Release()
	args := []string{"worktree", "remove", "--force", w.dir}
	if !w.Ready {
		args = append(args, "--force") // Git locks a worktree while it makes it
	}
	if _, err := git(w.GitDir, args...); err != nil && w.Ready && exists(w.dir) {
		return err
	}
	if tip, _ := git(w.GitDir, "rev-parse", "--verify", "--quiet", w.ref()); w.Generated && tip == w.Base {
		_, _ = git(w.GitDir, "branch", "--delete", "--force", w.Branch) // Git keeps one that is checked out elsewhere
	}
	return nil
}
