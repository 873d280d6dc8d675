package work

import (
	"io"
	"slices"
	"strconv"
	"strings"
)

// An Entry is a file in a snapshot. The zero Entry is a file that is not there.
type Entry struct{ Mode, ID string }

func (e Entry) exists() bool { return e != Entry{} }

// A Change is one file that differs between two snapshots.
type Change struct {
	Path     string // from the top of the checkout
	Old, New Entry
	// These count lines, and only [Tracker.CountedChanges] sets them. They are zero for a binary file.
	Added, Removed int
}

// Created says whether the file is new.
func (c Change) Created() bool { return !c.Old.exists() }

// Deleted says whether the file is gone.
func (c Change) Deleted() bool { return !c.New.exists() }

// Paths returns the path of each change.
func Paths(changes []Change) []string {
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = c.Path
	}
	return names
}

// Changes compares two trees. A file that was moved is one that is deleted and one that is created.
func (t *Tracker) Changes(from, to string) ([]Change, error) { return t.compare(from, to, "--raw") }

// CountedChanges is [Tracker.Changes] with the numbers of lines, for which Git must read the files.
func (t *Tracker) CountedChanges(from, to string) ([]Change, error) {
	return t.compare(from, to, "--raw", "--numstat")
}

func (t *Tracker) compare(from, to string, formats ...string) (changes []Change, err error) {
	if from == to {
		return nil, nil
	}
	listed, err := t.shadow.output("", slices.Concat([]string{"diff-tree", "-r", "-z", "--no-renames"}, formats,
		[]string{from, to})...)
	entry := func(mode, id string) Entry {
		if mode == "000000" {
			return Entry{}
		}
		return Entry{mode, id}
	}
	// First comes ":MODE MODE ID ID STATUS" and a path for each file, and then "ADDED\tREMOVED\tPATH" for each.
	rest := fields(listed)
	for ; len(rest) > 1 && strings.HasPrefix(rest[0], ":"); rest = rest[2:] {
		facts := strings.Fields(rest[0][1:])
		changes = append(changes, Change{Path: rest[1], Old: entry(facts[0], facts[2]), New: entry(facts[1], facts[3])})
	}
	for i, line := range rest[:min(len(rest), len(changes))] {
		counts := strings.SplitN(line, "\t", 3)
		changes[i].Added, _ = strconv.Atoi(counts[0]) // a binary file has a dash for each
		changes[i].Removed, _ = strconv.Atoi(counts[1])
	}
	return changes, err
}

// A Span is the trees of two snapshots.
type Span struct{ From, To string }

// Sum returns a span that has just the changes of these, which follow one another, and none that came between them.
func (t *Tracker) Sum(spans []Span) (sum Span, err error) {
	spans = slices.DeleteFunc(slices.Clone(spans), func(s Span) bool { return s.From == s.To })
	if len(spans) == 0 {
		return Span{}, nil
	}
	joined := true
	for i := 1; i < len(spans); i++ {
		joined = joined && spans[i].From == spans[i-1].To
	}
	last := spans[len(spans)-1].To
	if joined {
		return Span{spans[0].From, last}, nil
	}
	var olds, news []Change // the last entry for a path is the one that counts
	for _, s := range spans {
		if t.summed[s] == nil {
			if t.summed[s], err = t.Changes(s.From, s.To); err != nil {
				delete(t.summed, s)
				return sum, err
			}
		}
		for _, c := range t.summed[s] {
			olds, news = append(olds, Change{Path: c.Path, New: c.Old}), append(news, c)
		}
	}
	slices.Reverse(olds)
	if sum.From, err = t.withEntries(last, olds); err == nil {
		sum.To, err = t.withEntries(last, news)
	}
	return sum, err
}

// Patch writes a span as a patch that git apply takes at the top of the checkout.
// With asText, binary files are given as they are, and not in Git's encoding.
func (t *Tracker) Patch(to io.Writer, span Span, asText bool) error {
	if span.From == span.To {
		return nil
	}
	args := []string{"diff-tree", "-r", "--patch", "--binary", "--find-renames"}
	if asText {
		args = append(args, "--text")
	}
	return t.shadow.stream("", to, append(args, span.From, span.To)...)
}
