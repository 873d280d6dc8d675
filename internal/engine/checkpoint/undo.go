package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/words"
	"github.com/flow/flow/internal/work"
)

// A ConflictError names what the user has changed since the run did, and what an undo would therefore overwrite.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string {
	return "you have since changed what the run changed, so nothing was undone: " + words.Some(e.Paths)
}

// ErrNothingToUndo means that the user's checkouts are already as an undo, or a redo, would leave them.
var ErrNothingToUndo = errors.New("there is nothing to change")

// ErrUnfinished means that an undo has begun, and that another call finishes it.
var ErrUnfinished = errors.New("not every file could be put back; fix the cause, and try again")

// An Undone is what an undo has done to one checkout.
type Undone struct {
	Checkout string         `json:"checkout"`
	Changes  *event.Changes `json:"changes"` // from before the undo to after it
	// Kept are the files that differ from before the run, or may, and that the undo has left as they are.
	Kept []string `json:"kept,omitempty"`
}

// A step is the undo of one checkout, worked out and not yet done.
type step struct {
	tracker *work.Tracker
	now, to work.Snapshot
}

// Undo takes the run's changes out of the user's own checkouts, or with redo brings them back.
// It changes nothing if that would overwrite a later change of the user's, unless force is set.
func (r *Recorder) Undo(redo, force bool) ([]Undone, error) {
	wanted, repeated := r.wanted(redo)
	var steps []step
	var conflicts []string
	record := &event.Undo{Redo: redo}
	for _, w := range wanted {
		s, found, err := r.plan(w, !redo && !repeated)
		if err != nil {
			return nil, err
		}
		if conflicts = append(conflicts, found...); s.now != s.to {
			steps = append(steps, s)
			record.Checkouts = append(record.Checkouts,
				event.UndoneCheckout{Checkout: w.Checkout, From: event.Snapshot(s.now), To: event.Snapshot(s.to)})
		}
	}
	if len(conflicts) > 0 && !force {
		return nil, &ConflictError{conflicts}
	}
	if len(steps) == 0 && !repeated && !redo {
		return nil, cmp.Or(r.checkLeftOut(), ErrNothingToUndo)
	}
	// A redo counts even if the user has brought the changes back by hand, so that the run can go on.
	if len(steps) == 0 && repeated {
		return nil, ErrNothingToUndo
	}
	if !repeated { // one that was cut short is only finished
		if err := r.journal.Record("", record); err != nil {
			return nil, err
		}
	}
	var undone []Undone
	for _, s := range steps {
		u, err := r.carryOut(s, redo)
		if err != nil {
			return undone, fmt.Errorf("%w: %w", ErrUnfinished, err)
		}
		undone = append(undone, u)
	}
	return undone, nil
}

// checkLeftOut names the changes that no checkpoint shows, so that they do not pass for no change at all.
func (r *Recorder) checkLeftOut() error {
	var tops, names []string
	r.journal.View(func(s *state.State) {
		tops = slices.DeleteFunc(slices.Sorted(maps.Keys(s.Checkouts)), func(top string) bool {
			return s.Checkouts[top].Worktree
		})
	})
	for _, top := range tops {
		located, err := locateTop(top, r.env)
		if err != nil {
			return err
		}
		t, err := r.track(located)
		if err != nil {
			return err
		}
		if _, err := t.Snapshot(); err != nil {
			return err
		}
		names = append(names, t.ChangedLeftOut()...)
	}
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("nothing was undone, since files were added or removed that no checkpoint holds; "+
		"these are too large or unreadable, so restore or remove them by hand: %s", words.Some(names))
}

// wanted returns the changes that are to be made. repeated says that they are on record already.
func (r *Recorder) wanted(redo bool) (wanted []event.UndoneCheckout, repeated bool) {
	r.journal.View(func(s *state.State) {
		switch last := s.Undo; {
		case last != nil && last.Redo == redo:
			wanted, repeated = last.Checkouts, true
		case last != nil && redo:
			for _, c := range last.Checkouts {
				wanted = append(wanted, event.UndoneCheckout{Checkout: c.Checkout, From: c.To, To: c.From})
			}
		case redo:
			repeated = true
		default:
			for _, top := range slices.Sorted(maps.Keys(s.Checkouts)) {
				if c := s.Checkouts[top]; !c.Worktree && c.Last != c.Base {
					wanted = append(wanted, event.UndoneCheckout{Checkout: top, From: c.Last, To: c.Base})
				}
			}
		}
	})
	return wanted, repeated
}

// plan works out one checkout's undo.
// With mixed, files that the user changed between two changes of the run's conflict too.
func (r *Recorder) plan(wanted event.UndoneCheckout, mixed bool) (s step, conflicts []string, err error) {
	located, err := locateTop(wanted.Checkout, r.env)
	if err != nil {
		return s, nil, err
	}
	if s.tracker, err = r.track(located); err != nil {
		return s, nil, err
	}
	if err := s.tracker.TakeInWhatIsInTheWay(wanted.From.Tree, wanted.To.Tree); err != nil {
		return s, nil, err
	}
	if s.now, err = s.tracker.WholeSnapshot(); err != nil {
		return s, nil, err
	}
	s.to, conflicts, err = s.tracker.Carry(s.now, work.Snapshot(wanted.From), work.Snapshot(wanted.To), true)
	if err != nil {
		return s, nil, err
	}
	// No snapshot has the present content of a file that has grown too large, so overwriting it could not be undone.
	changes, err := s.tracker.Changes(s.to.Tree, s.now.Tree)
	for _, name := range work.Paths(changes) {
		if s.tracker.IsLeftOut(name) {
			conflicts = append(conflicts, name)
		}
	}
	if mixed {
		conflicts = append(conflicts, s.tracker.Mixed()...)
	}
	return s, slices.Compact(slices.Sorted(slices.Values(conflicts))), err
}

// locateTop refuses a directory that is no longer the top of a checkout.
func locateTop(top string, env []string) (work.Checkout, error) {
	located, err := work.Locate(top, env)
	if err == nil && located.Top != top {
		err = fmt.Errorf("%s is no longer a Git checkout of its own", top)
	}
	if err != nil {
		return located, fmt.Errorf("the run's checkpoints are in its repository, so put that back: %w", err)
	}
	return located, nil
}

func (r *Recorder) carryOut(s step, redo bool) (Undone, error) {
	t := s.tracker
	if err := t.Restore(s.now, s.to); err != nil {
		return Undone{}, err
	}
	changes, err := t.CountedChanges(s.now.Tree, s.to.Tree)
	if err != nil || redo {
		return Undone{Checkout: t.Top, Changes: sumUp(changes)}, err
	}
	// A .gitignore that the undo has put back may bring to light more than the plan has seen.
	after, err := t.Snapshot()
	if err != nil {
		return Undone{}, err
	}
	known, _ := r.known(t.Top)
	kept, err := t.Changes(known.Base.Tree, after.Tree)
	return Undone{Checkout: t.Top, Changes: sumUp(changes), Kept: append(work.Paths(kept), t.LeftOut()...)}, err
}
