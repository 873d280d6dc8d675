package work

import "github.com/flow/flow/internal/patch"

// MaxDiffBytes is about as much of a diff as a reviewer can take in.
const MaxDiffBytes = 200_000

// Diff returns a span as a diff for people and agents to read. One of more than [MaxDiffBytes]
// starts with a list of all its files, and each file then gets a fair share of the room.
func (t *Tracker) Diff(span Span) (string, error) {
	if span.From == span.To {
		return "", nil
	}
	excerpt := patch.NewExcerpt(MaxDiffBytes)
	err := t.shadow.stream("", excerpt, "-c", "core.quotePath=false", "diff-tree", "-r", "--patch", "--no-renames",
		span.From, span.To)
	return excerpt.Text(), err
}
