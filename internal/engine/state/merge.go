package state

import "github.com/flow/flow/host/event"

// A Merge is the latest into a checkout.
type Merge struct {
	Plan    *event.Merge // nil before the first
	Written bool

	fewestLeft int // at any conflict since the last merge that had none
}

func (s *State) applyMerge(e event.Event) {
	switch body := e.Body.(type) {
	case *event.Merge:
		s.planMerge(e.Stage, body)
	case *event.MergeEnd:
		s.endMerge(body)
	}
}

// planMerge starts the count of a merge's rejections afresh if it has come further than before. So the bound is for
// each conflict, and still ends a loop that keeps making new worktrees.
func (s *State) planMerge(path string, plan *event.Merge) {
	merge := &s.Checkouts[plan.Checkout].Merge
	if merge.Plan == nil || merge.Plan.Conflict == "" || plan.Left < merge.fewestLeft {
		merge.fewestLeft = plan.Left
		s.FrameOf(path).resetStreak(path)
	}
	merge.Plan, merge.Written = plan, false
}

func (s *State) endMerge(end *event.MergeEnd) {
	merge := &s.Checkouts[end.Checkout].Merge
	merge.Written = true
	for _, top := range merge.Plan.Worktrees {
		if worktree := s.Checkouts[top]; worktree != nil {
			worktree.MergedInto, worktree.Entered = end.Checkout, false
		}
	}
}

// HolderOf returns the checkout that has another's work: that one itself, unless it was merged and removed.
func (s *State) HolderOf(top string) string {
	for range s.Checkouts { // which bounds the search, even in a damaged journal
		c := s.Checkouts[top]
		if c == nil || c.MergedInto == "" {
			break
		}
		top = c.MergedInto
	}
	return top
}
