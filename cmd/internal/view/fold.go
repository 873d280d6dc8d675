package view

import (
	"slices"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/runview"
	"github.com/flow/flow/internal/words"
)

// mostUnfolded is the size of the largest for_each whose items are all told.
const mostUnfolded = 10

// fold says whether an attempt that is over is left out of the story, as an item of a long for_each that went well.
func (s *story) fold(a *runview.Attempt) bool {
	own, outer := s.sections[a], s.sections[a.Outer]
	if !s.folding || outer == nil {
		return false
	}
	state := a.State("")
	rejected := a.End != nil && a.End.Outcome == config.Rejected && state != runview.SentBack
	wentWell := state == runview.Done || state == runview.Skipped || state == runview.SentBack
	if own.troubled || rejected || !wentWell {
		outer.troubled = true
		return false
	}
	// After a resume only the first attempt has the count.
	long := slices.ContainsFunc(a.Outer.Visit.Attempts, func(a *runview.Attempt) bool { return a.Items > mostUnfolded })
	if a.Start.Item == nil || !long {
		return false
	}
	outer.folded++
	delete(s.sections, a)
	return true
}

// foldedLines stands for the items that were left out of an attempt's section.
func (s *story) foldedLines(a *runview.Attempt) []line {
	count := s.sections[a].folded
	if count == 0 {
		return nil
	}
	text := words.Plural(count, "item") + " went well"
	told := line{guide, {"  ✓ ", green}, {text, plain}, {"  --all lists each", faint}}
	return s.introduce(a, []line{indent(a, told)})
}
