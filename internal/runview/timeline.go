package runview

import (
	"cmp"
	"slices"

	"github.com/flow/flow/host/event"
)

// An Entry of a timeline is an attempt, a resumption, a note that belongs to no attempt, or items that are left out.
type Entry struct {
	Attempt    *Attempt
	Resumption *Resumption
	Note       *Note
	Fold       *Fold
}

// A Fold stands for the items of a for_each that a timeline leaves out.
type Fold struct {
	Of     *Attempt
	Counts map[State]int
}

func (e Entry) seq() int64 {
	if e.Resumption != nil {
		return e.Resumption.Seq
	}
	return e.Note.Seq
}

// Timeline returns the entries in the order of their starts, except that each
// attempt is followed by those inside it, and items are in their collection's order.
func (r *Run) Timeline() []Entry {
	return r.timeline(func(a *Attempt) ([]*Attempt, *Fold) { return a.inOrder(), nil })
}

// ShortTimeline is [Run.Timeline], but of a long for_each it has only the items that are under way or went wrong.
// The attempt that starts with the event unfolded keeps all its items.
func (r *Run) ShortTimeline(status event.Status, unfolded int64) []Entry {
	const mostItems = 20
	return r.timeline(func(a *Attempt) (shown []*Attempt, fold *Fold) {
		if a.Visit.fanOut == nil || len(a.Inner) <= mostItems || a.Seq == unfolded {
			return a.inOrder(), nil
		}
		fold, seen := &Fold{Of: a, Counts: map[State]int{}}, map[State]int{}
		for _, item := range a.inOrder() {
			state := item.State(status)
			if seen[state]++; item.Open() || state != Done && seen[state] <= mostItems {
				shown = append(shown, item)
			} else {
				fold.Counts[state]++
			}
		}
		if len(fold.Counts) == 0 {
			return shown, nil
		}
		return shown, fold
	})
}

func (r *Run) timeline(inside func(*Attempt) ([]*Attempt, *Fold)) []Entry {
	entries := make([]Entry, 0, len(r.root.Inner)+len(r.interludes))
	due := r.interludes
	catchUp := func(seq int64) {
		for ; len(due) > 0 && due[0].seq() < seq; due = due[1:] {
			entries = append(entries, due[0])
		}
	}
	var add func([]*Attempt)
	add = func(attempts []*Attempt) {
		for _, a := range attempts {
			catchUp(a.Seq)
			entries = append(entries, Entry{Attempt: a})
			inner, fold := inside(a)
			if add(inner); fold != nil {
				entries = append(entries, Entry{Fold: fold})
			}
		}
	}
	add(r.root.Inner)
	catchUp(r.Seq + 1)
	return entries
}

func (a *Attempt) inOrder() []*Attempt {
	if a.Visit.fanOut == nil {
		return a.Inner
	}
	return slices.SortedStableFunc(slices.Values(a.Inner), func(x, y *Attempt) int { return x.index() - y.index() })
}

// index is the attempt's place in its for_each, and zero outside one.
func (a *Attempt) index() int { return cmp.Or(a.Start.Item, &event.Item{}).Index }
