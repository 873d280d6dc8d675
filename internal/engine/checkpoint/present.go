package checkpoint

import (
	"errors"
	"fmt"
	"os"

	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/work"
)

// current returns the checkout in which a run works, if it has changed it or may have. Otherwise known is nil.
func current(j *journal.Journal) (top string, known *state.Checkout) {
	j.View(func(s *state.State) {
		top = s.CurrentCheckout()
		if c := s.Checkouts[top]; c != nil && (c.Entered || c.Last != c.Base) {
			known = new(*c)
		}
	})
	return top, known
}

// CheckSameRepository refuses a stopped run whose checkout is now a fresh clone, as in a later job of a CI
// system. The run would go on from stages whose work is not there.
func CheckSameRepository(j *journal.Journal) error {
	top, known := current(j)
	if known == nil || known.Worktree || work.HasCheckpoints(TrackerDir(j.Folder, top), top) {
		return nil
	}
	return fmt.Errorf("%s is no longer the repository in which the run has worked, since it lacks the run's checkpoints\n"+
		"put the original back with its files and its .git, or start a new run", top)
}

// CheckChangesPresent refuses the approval of changes that have all been taken out of their checkout since.
func CheckChangesPresent(j *journal.Journal) error {
	top, known := current(j)
	if known == nil || known.Last.Tree == known.Base.Tree {
		return nil
	}
	// If the files cannot be looked at, the launch that follows says why.
	if now, _ := filesNow(j.Folder, top); now != known.Base.Tree {
		return nil
	}
	return fmt.Errorf("none of the run's changes is in %s any more, so there is nothing to approve\n"+
		"put them back, as with flow diff %s | git apply, or reject them", top, j.ID())
}

// filesNow returns the tree of a checkout's files, and leaves the run's tracker as it is.
func filesNow(folder journal.Folder, top string) (tree string, err error) {
	located, err := locateTop(top, nil)
	if err != nil {
		return "", err
	}
	// The caller has the run's lock. So the name can be fixed, and the next look clears away what a kill has left.
	scratch := folder.Join("checkpoints.look")
	if err := errors.Join(os.RemoveAll(scratch), os.Mkdir(scratch, 0o700)); err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	tracker, err := work.TrackCopy(located, TrackerDir(folder, top), scratch)
	if err != nil {
		return "", err
	}
	now, err := tracker.Snapshot()
	return now.Tree, err
}
