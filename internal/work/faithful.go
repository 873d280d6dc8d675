package work

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/internal/proc"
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

// filters lists the settings of the filters that a checkout can start, one on each line.
func (m Maker) filters(ctx context.Context, from string) string {
	// Git fails if there is no filter.
	keys, _ := m.git(ctx, from, "config", "--name-only", "--get-regexp", `^filter\..*\.(smudge|process)$`)
	return keys
}

// filterState returns the folders in which the checkout's filters keep their state. A filter such
// as git-crypt looks for its key under its own name in the Git directory, which a worktree does not share.
func (m Maker) filterState(ctx context.Context, from string) (folders []string) {
	keys := m.filters(ctx, from)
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
			return refusal(ctx, err,
				fmt.Errorf("the submodule %s lacks the commit %.12s; fetch it there, and resume", source, e.id))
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
	m.SkipHooks = false // which would hide the setting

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
	_, err := m.Pool.Output(ctx, proc.Command{Args: []string{"cp", "-pRP", "--", name, into}, Env: m.Env, Dir: from})
	return err
}
