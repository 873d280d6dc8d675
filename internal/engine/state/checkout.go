package state

import (
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
)

// A Checkout is what the run knows of a Git checkout in which it has worked.
type Checkout struct {
	Worktree bool           // flow has made it
	Base     event.Snapshot // without the run's changes
	Last     event.Snapshot // the latest files, with the latest HEAD and index on record
	// Entered says that the run has not left it, so that it may have changed more than Last shows.
	Entered bool
	Changes *event.Changes // of the run, when it last left
	Merge   Merge
	// MergedInto is the checkout that has taken this worktree's work. The worktree is then removed.
	MergedInto string

	alias string // the directory by which the run has entered it, which may lead through a link
}

// A Span is a checkout before and after an attempt at a stage.
type Span struct {
	Checkout string
	From, To event.Snapshot // To is zero until the attempt is over
	Guard    *event.Guard
}

func (s *State) checkpoint(path string, c *event.Checkpoint) {
	if c.When == event.Failing {
		return
	}
	if c.When == event.Entering {
		entered := &Checkout{Worktree: c.Worktree, Base: c.Base, Entered: true, alias: c.Dir}
		if earlier := s.Checkouts[c.Checkout]; earlier != nil && earlier.MergedInto == "" {
			entered.Merge = earlier.Merge
		}
		s.Checkouts[c.Checkout] = entered
		if !s.Undone() {
			s.Undo = nil
		}
	}
	checkout := s.Checkouts[c.Checkout]
	if checkout.Last.Tree = c.Snapshot.Tree; c.Snapshot.Index != "" {
		checkout.Last = c.Snapshot
	}
	switch c.When {
	case event.BeforeStage:
		s.stage(path).Work.Open = &Span{Checkout: c.Checkout, From: c.Snapshot, Guard: c.Guard}
	case event.AfterStage:
		work := &s.stage(path).Work
		work.Spans, work.Open = append(work.Spans, Span{Checkout: c.Checkout, From: work.Open.From, To: c.Snapshot}), nil
	case event.Leaving:
		checkout.Entered, checkout.Changes = false, c.Changes
	case event.Entering, event.Failing:
	}
}

// revert makes an agent answer again, since its answer was about work that is no longer there.
func (s *State) revert(path string, revert *event.Revert) {
	if work := &s.stage(path).Work; revert.Protected {
		if work.Answer != nil {
			work.Breaches++
		}
		work.Answer, work.Unfit, work.Reverted = nil, 0, revert
	}
}

// OpenSpans returns the paths of the stages that have a checkpoint before them in a checkout, and none after.
func (s *State) OpenSpans(checkout string) (paths []string) {
	for _, path := range slices.Sorted(maps.Keys(s.Stages)) {
		if open := s.Stages[path].Work.Open; open != nil && open.Checkout == checkout {
			paths = append(paths, path)
		}
	}
	return paths
}

// Undone says whether the run's changes to the user's checkout have been taken back.
func (s *State) Undone() bool { return s.Undo != nil && !s.Undo.Redo }

// CurrentCheckout returns the top directory of the checkout in which the run's own workflow works, or "".
// While a subflow asks a person, it is the checkout in which that subflow works.
func (s *State) CurrentCheckout() (top string) {
	dir, longest := s.Dir, 0
	if asking := s.FrameOf(s.asker); s.Question != nil && asking != nil {
		dir = asking.Dir
	}
	for candidate, checkout := range s.Checkouts {
		for _, name := range []string{candidate, checkout.alias} {
			if name != "" && len(name) > longest && strings.HasPrefix(dir+"/", strings.TrimSuffix(name, "/")+"/") {
				top, longest = candidate, len(name)
			}
		}
	}
	return top
}

// addChanges says in a summary what the run has changed where it now works, and whether there is anything to undo.
func (s *State) addChanges(summary *event.Summary) {
	if current := s.Checkouts[s.CurrentCheckout()]; current != nil && current.Changes != nil {
		summary.Changes, summary.Checkout = current.Changes, s.CurrentCheckout()
	}
	summary.Undone = s.Undone()
	for _, checkout := range s.Checkouts {
		if !checkout.Worktree && (checkout.Entered || checkout.Last != checkout.Base) {
			summary.Undoable = !summary.Undone
		}
	}
}
