package checkpoint

import (
	"os"

	"github.com/flow/flow/internal/work"
)

// Seed enters a branch's worktree. A new one first gets the files of the checkout that holds from, as they are now.
// Those are then its base, so that only what the branch does counts as its work.
func (r *Recorder) Seed(dir, from string) error {
	c, err := r.find(dir)
	if err != nil {
		return err
	}
	if known, found := r.known(c.located.Top); found && known.MergedInto == "" {
		return nil
	}
	source, err := r.find(from)
	if err != nil {
		return err
	}
	var seed work.Snapshot
	var leftOut []string
	err = r.with(source, func(t *work.Tracker) (err error) {
		seed, err = t.Snapshot()
		leftOut = t.LeftOut()
		return err
	})
	if err != nil {
		return err
	}
	return r.with(c, func(t *work.Tracker) error {
		if err := t.Seed(seed.Tree, leftOut); err != nil {
			return err
		}
		if err := os.MkdirAll(dir, 0o755); err != nil { // It may have lost its last file.
			return err
		}
		return r.enter(t, dir)
	})
}

// LeaveWorktree records a branch's worktree once the branch is over.
func (r *Recorder) LeaveWorktree(dir string) error {
	c, err := r.find(dir)
	if err != nil {
		return err
	}
	return r.with(c, r.leave)
}
