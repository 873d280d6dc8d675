package work

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/shell"
)

// Reconnect checks that Git still knows a worktree, and fixes its link to the repository where it can.
func (m Maker) Reconnect(ctx context.Context, w *Worktree) error {
	if !w.Ready || !exists(w.dir) {
		return nil
	}
	here := repository{dir: w.dir}
	if gitDir, err := here.git("rev-parse", "--path-format=absolute", "--git-common-dir"); err == nil {
		if gitDir == w.GitDir {
			return nil
		} else if _, err := here.git("cat-file", "-e", w.Base); err == nil && !strings.HasPrefix(gitDir, w.dir+"/") {
			w.GitDir = gitDir // the user has moved the repository, and repaired the link
			return w.write()
		}
		return fmt.Errorf("the worktree %s has become another repository; remove its .git, and try again", w.dir)
	}
	origin := repository{dir: w.GitDir}.with("GIT_DIR=.")
	if !exists(w.GitDir) {
		return fmt.Errorf("the run's worktree belongs to the repository %s, which is gone; put that back, or if you "+
			"have moved it, run this in its new place: git worktree repair %s", w.GitDir, shell.Join(w.dir))
	}
	// A repair writes to the folder that each of Git's records names, and a confined hook may have added a record.
	// It can damage this worktree's record too, but not its link, so only a broken link leads to a repair.
	if !exists(w.linkedGitDir()) {
		_, _ = origin.git("worktree", "repair") // it also fails for the user's other worktrees
	}
	if _, err := here.git("rev-parse", "--git-dir"); err == nil {
		return nil
	}
	if err := w.register(origin); err != nil {
		return refusal(ctx, err, fmt.Errorf("the run's worktree %s is unknown to Git, and cannot be registered again: %w\n"+
			"restore the branch %s in %s, or start a new run", w.dir, err, w.Branch, w.GitDir))
	}
	return nil
}

// register makes Git's record of a worktree anew, and leaves the worktree's files as they are.
func (w *Worktree) register(origin repository) error {
	empty := recordOf(w.dir) + ".new"
	if err := files.RemoveAll(empty); err != nil {
		return err
	}
	if _, err := origin.git("worktree", "add", "--force", "--no-checkout", empty, w.Branch); err != nil {
		return err
	}
	defer os.Remove(empty)
	if err := os.Rename(filepath.Join(empty, ".git"), filepath.Join(w.dir, ".git")); err != nil {
		return err
	}
	backLink := filepath.Join(w.dir, ".git") + "\n"
	if err := os.WriteFile(filepath.Join(w.linkedGitDir(), "gitdir"), []byte(backLink), 0o666); err != nil {
		return err
	}
	_, err := repository{dir: w.dir}.git("read-tree", "HEAD")
	return err
}

// linkedGitDir returns the folder that the worktree's .git file names, or "" if it names none.
func (w *Worktree) linkedGitDir() string {
	link, _ := os.ReadFile(filepath.Join(w.dir, ".git"))
	dir, isLink := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: ")
	switch {
	case !isLink:
		return ""
	case filepath.IsAbs(dir):
		return dir
	}
	return filepath.Join(w.dir, dir)
}
