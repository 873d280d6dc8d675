// Package work has all that flow does with Git: worktrees, snapshots, diffs, merges and commits.
package work

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/flow/flow/internal/files"
)

const recordSuffix = ".json"

// A Worktree is the record of one. It lies beside the worktree, and is written before Git is asked
// for anything, so that a stage knows its own worktree, or its own half-made one, from anybody else's.
type Worktree struct {
	Owner     string `json:"stage"`
	Items     string `json:"items,omitempty"`
	GitDir    string `json:"git_dir"` // the repository's
	Branch    string `json:"branch"`
	Generated bool   `json:"generated"` // flow chose the branch's name
	Base      string `json:"base"`      // a commit
	Subdir    string `json:"subdir"`    // where in the repository the run was
	Ready     bool   `json:"ready"`
	// Removed says that its work was merged, and that only this record is left of it.
	Removed bool `json:"removed,omitempty"`
	// Copied are the files and folders that copy has brought, as paths from WorkDir.
	Copied []string `json:"copied,omitempty"`
	// Hooks are the files and folders of hooks that were copied in, as paths from the top.
	Hooks      []string    `json:"hooks,omitempty"`
	Submodules []Submodule `json:"submodules,omitempty"`

	dir string
}

// A Submodule is one that is checked out in a worktree, as a worktree of the user's.
type Submodule struct {
	GitDir string `json:"git_dir"`
	Dir    string `json:"dir"`
}

// Find returns the record of a checkout if that is one of the worktrees below root, and otherwise nil.
func Find(root string, c Checkout) (*Worktree, error) {
	dir := filepath.Join(root, filepath.Base(c.Top))
	if resolved, _ := filepath.EvalSymlinks(dir); resolved != c.Top || !exists(recordOf(dir)) {
		return nil, nil //nolint:nilnil // nil is a checkout of the user's
	}
	return read(dir)
}

// WorkDir is the place in the worktree that matches where the run was.
func (w *Worktree) WorkDir() string { return filepath.Join(w.dir, w.Subdir) }

func (w *Worktree) ref() string { return "refs/heads/" + w.Branch }

func read(dir string) (*Worktree, error) {
	content, err := os.ReadFile(recordOf(dir))
	if err != nil {
		return nil, err
	}
	w := &Worktree{dir: dir}
	if err := json.Unmarshal(content, w); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", recordOf(dir), err)
	}
	return w, nil
}

// recordOf starts with a dot, as no worktree's name does.
func recordOf(dir string) string {
	return filepath.Join(filepath.Dir(dir), "."+filepath.Base(dir)+recordSuffix)
}

func (w *Worktree) write() error {
	content, err := json.Marshal(w)
	if err != nil {
		return err
	}
	return files.WriteVia(recordOf(w.dir)+".partial", recordOf(w.dir), content, 0o600, files.SyncContent)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
