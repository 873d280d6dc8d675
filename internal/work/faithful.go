package work

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/shell"
)

// This file gives a worktree what git worktree add leaves out of the user's checkout.

// checkOut adds a worktree of the repository at from to dir. args end with what to check out.
func (m Maker) checkOut(ctx context.Context, from, dir string, args ...string) error {
	state := m.filterState(ctx, from)
	add := []string{"worktree", "add", "--quiet", dir}
	if len(state) == 0 {
		_, err := m.git(ctx, from, append(add, args...)...)
		return err
	}
	if _, err := m.git(ctx, from, append(append(add, "--no-checkout"), args...)...); err != nil {
		return err
	}
	gitDir, err := m.git(ctx, dir, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	for _, folder := range state {
		if err := os.Symlink(folder, filepath.Join(gitDir, filepath.Base(folder))); err != nil {
			return err
		}
	}
	_, err = m.git(ctx, dir, "checkout", "--quiet", "--force")
	return err
}

// filterState returns the folders in which the checkout's filters keep their state. A filter such
// as git-crypt looks for its key under its own name in the Git directory, which a worktree does not share.
func (m Maker) filterState(ctx context.Context, from string) (folders []string) {
	keys, _ := m.git(ctx, from, "config", "--name-only", "--get-regexp", `^filter\..*\.(smudge|process)$`) // it fails for none
	if keys == "" {
		return nil
	}
	gitDir, err := m.git(ctx, from, "rev-parse", "--absolute-git-dir")
	found := pathSet{}
	for key := range strings.Lines(keys) {
		name := key[len("filter."):strings.LastIndexByte(key, '.')]
		if strings.HasPrefix(name, "git-crypt-") { // for a key with a name
			name = "git-crypt"
		}
		if info, statErr := os.Stat(filepath.Join(gitDir, name)); err == nil && statErr == nil && info.IsDir() {
			found.add(filepath.Join(gitDir, name))
		}
	}
	return found.sorted()
}

// addSubmodules gives dir each submodule that is checked out in from, as a worktree
// of that. So nothing is fetched, and commits that were never pushed are there too.
func (m Maker) addSubmodules(ctx context.Context, w *Worktree, from, dir string) error {
	if !exists(filepath.Join(dir, ".gitmodules")) {
		return nil
	}
	entries, err := readIndex(repository{dir: dir})
	for _, e := range entries {
		source, target := filepath.Join(from, e.path), filepath.Join(dir, e.path)
		if e.mode != submoduleMode || e.skipsWorktree() || !isCheckout(source) {
			continue
		}
		gitDir, err := m.git(ctx, source, "rev-parse", "--path-format=absolute", "--git-common-dir")
		if err != nil {
			return err
		}
		if _, err := m.commit(ctx, source, e.id); err != nil {
			return refusal(ctx, err, fmt.Errorf("the submodule %s lacks the commit %.12s; fetch it there, and resume", source, e.id))
		}
		w.Submodules = append(w.Submodules, Submodule{GitDir: gitDir, Dir: target})
		if err := w.write(); err != nil {
			return err
		}
		if err := m.checkOut(ctx, source, target, "--force", "--detach", e.id); err != nil {
			return err
		}
		if err := m.addSubmodules(ctx, w, source, target); err != nil {
			return err
		}
	}
	return err
}

// copyHooks copies the hooks that a worktree lacks. Hook managers point core.hooksPath at an
// ignored folder of the checkout, and Git then runs no hook in a worktree, without a word.
func (m Maker) copyHooks(ctx context.Context, w *Worktree, top string) error {
	folder, _ := m.git(ctx, top, "config", "--type=path", "core.hooksPath") // it fails if that is not set
	if folder == "" || filepath.IsAbs(folder) {
		return nil
	}
	if folder = filepath.Clean(folder); !filepath.IsLocal(folder) {
		// It lies beside the checkout, so it must lie beside the worktree.
		if link := filepath.Join(w.dir, folder); !exists(link) && filepath.Dir(link) == filepath.Dir(w.dir) {
			return os.Symlink(filepath.Join(top, folder), link)
		}
		return nil
	}
	return fs.WalkDir(os.DirFS(top), folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || exists(filepath.Join(w.dir, name)) {
			return nil //nolint:nilerr // a folder that is not there holds no hooks
		}
		if err := m.copy(ctx, top, name, w.dir); err != nil {
			return err
		}
		if w.Hooks = append(w.Hooks, name); entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

// copy copies a file or folder to the same place below another directory.
func (m Maker) copy(ctx context.Context, from, name, to string) error {
	into := filepath.Dir(filepath.Join(to, name))
	if err := os.MkdirAll(into, 0o755); err != nil {
		return err
	}
	_, err := m.Pool.Output(ctx, from, m.Env, "cp", "-pRP", "--", name, into)
	return err
}

// Reconnect checks that Git still knows a worktree, and mends its link to the repository where it can.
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
	_, _ = origin.git("worktree", "repair") // it also fails for the user's other worktrees
	if _, err := here.git("rev-parse", "--git-dir"); err == nil {
		return nil
	}
	if err := w.register(origin); err != nil {
		return refusal(ctx, err, fmt.Errorf("Git has forgotten the run's worktree %s, and cannot take it back: %w\n"+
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
	if _, err := origin.git("worktree", "repair", w.dir); err != nil {
		return err
	}
	_, err := repository{dir: w.dir}.git("read-tree", "HEAD")
	return err
}
