package work

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ErrUnsaved is a worktree or another repository that holds work which is nowhere else.
var ErrUnsaved = errors.New("has unsaved work")

// CheckSaved returns [ErrUnsaved] if Git work would be lost with a run's folder. It looks at the worktrees below
// root, and at every other repository in the folder, since Git does not show one that is ignored.
func CheckSaved(folder, root string) error {
	all, err := List(root)
	if err != nil {
		return err
	}
	s := &search{own: map[string]bool{}, skipped: map[string]bool{}, pending: []string{folder}}
	for _, w := range all {
		s.own[w.dir], s.skipped[w.dir], s.skipped[w.discardedDir()] = true, !w.Ready, true
	}
	for i := 0; i < len(s.pending) && err == nil; i++ {
		err = s.walk(s.pending[i])
	}
	return err
}

// A search goes through folders for repositories.
type search struct {
	own     map[string]bool // flow's worktrees
	skipped map[string]bool // those that are half made or half removed
	// pending grows by the folders in which Git stores submodules. They come last, since a checkout is easier to find.
	pending []string
}

func (s *search) walk(top string) error {
	return filepath.WalkDir(top, func(dir string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
			return nil // what cannot be read cannot be deleted either
		case err != nil || !entry.IsDir():
			return err
		case s.skipped[dir]:
			return fs.SkipDir
		case s.own[dir] || isCheckout(dir):
			return s.checkCheckout(dir)
		case !isGitDir(dir):
			return nil
		}
		// It is bare, or a submodule's, whose checkout may be gone.
		r := repository{dir: dir}.with("GIT_DIR=.", "GIT_WORK_TREE=.")
		if err := unsaved("a repository", dir, r.unpushedCommits); err != nil {
			return err
		}
		s.pending = append(s.pending, filepath.Join(dir, "modules"))
		return fs.SkipDir
	})
}

func (s *search) checkCheckout(dir string) error {
	r, kind := repository{dir: dir}, "a repository"
	if s.own[dir] {
		kind = "a worktree"
	}
	gitDir, gitErr := r.git("rev-parse", "--absolute-git-dir")
	if gitErr == nil && !s.own[dir] {
		r, gitErr = r.withoutOwnFilters()
	}
	if gitErr != nil {
		return cannotTell(kind, dir)
	}
	if !exists(filepath.Join(gitDir, "commondir")) {
		return unsaved(kind, dir, r.changes, r.hiddenChanges, r.unpushedCommits)
	}
	// A linked worktree's branches stay with the repository, but its submodules' go with it.
	s.pending = append(s.pending, filepath.Join(gitDir, "modules"))
	return unsaved(kind, dir, r.changes, r.hiddenChanges, r.looseCommits)
}

// A check returns what a person must do to save the work that it has found, or "" if there is none.
type check func() (remedy string, err error)

func unsaved(kind, dir string, checks ...check) error {
	for _, check := range checks {
		if remedy, err := check(); err != nil {
			return cannotTell(kind, dir)
		} else if remedy != "" {
			return fmt.Errorf("%s %w; %s", kind, ErrUnsaved, remedy)
		}
	}
	return nil
}

func cannotTell(kind, dir string) error {
	return fmt.Errorf("%s %w, as far as Git can tell; delete %s if it is not needed", kind, ErrUnsaved, dir)
}

// isCheckout is not misled by the empty .git with which some tools mark a cache.
func isCheckout(dir string) bool {
	marker := filepath.Join(dir, ".git")
	if info, err := os.Stat(marker); err != nil || !info.Mode().IsRegular() {
		return err == nil && isGitDir(marker)
	}
	content, err := os.ReadFile(marker)
	return err != nil || strings.HasPrefix(string(content), "gitdir:")
}

func isGitDir(dir string) bool {
	has := func(name string) bool { return exists(filepath.Join(dir, name)) }
	return has("HEAD") && has("objects") && has("refs")
}
