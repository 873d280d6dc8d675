package host

import (
	"errors"
	"fmt"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/state"
)

// UndoOptions say how a run's changes are taken back.
type UndoOptions struct {
	Options
	// Redo brings back what the last undo took away.
	Redo bool
	// Force also overwrites the files that the user has changed since.
	Force bool
}

// Undone says what [Undo] has done to one checkout.
type Undone = checkpoint.Undone

// A ConflictError names what the user has changed since the run did, and what [Undo] would overwrite.
type ConflictError = checkpoint.ConflictError

// ErrUndoUnfinished means that [Undo] has changed some files and not all. Another call finishes the work.
var ErrUndoUnfinished = checkpoint.ErrUnfinished

// ErrUndone refuses to go on with a run whose changes have been taken back, since its results are about those.
var ErrUndone = errors.New("the run's changes have been undone, so it cannot go on without them")

// Undo puts the user's checkout back as it was before a run that is not running, with what
// was staged and untracked. It keeps the changes that the user has made to other files.
func Undo(id string, options UndoOptions) (_ []Undone, err error) {
	r, err := open(id, options.Options, event.Waiting, event.Succeeded, event.Failed, event.Crashed)
	if err != nil {
		return nil, err
	}
	defer r.journal.Close()
	if r.survivors != nil {
		return nil, r.survivors
	}
	undone, err := r.launcher.Undo(options.Redo, options.Force, r.resume.Ended > 0)
	if !errors.Is(err, checkpoint.ErrNothingToUndo) {
		return undone, err
	}
	var checkouts int
	r.journal.View(func(s *state.State) { checkouts = len(s.Checkouts) })
	switch {
	case options.Redo:
		return nil, fmt.Errorf("run %s has not been undone, so there is nothing to bring back", id)
	case r.was.Undone:
		return nil, fmt.Errorf("run %s has been undone already; a redo brings its changes back", id)
	case checkouts == 0:
		return nil, noCheckpoints("run " + id)
	}
	return nil, nil
}

func noCheckpoints(what string) error {
	return fmt.Errorf("%s has no checkpoints; flow takes them in a Git repository, for a workflow "+
		"that has an agent, a question or a commit, and around those stages", what)
}
