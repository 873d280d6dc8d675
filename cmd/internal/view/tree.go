package view

import (
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
)

// guide stands before a line once for each stage that it is in.
var guide = span{"  │", faint}

const guideWidth = 3

// A section is the part of the screen that belongs to an attempt which the present launch is working on.
type section struct {
	doing      string // what its agent is busy with
	introduced bool   // its heading has been told
	held       []line // a branch's lines wait until it ends, so that those of two branches do not mix
	folded     int    // how many of its items were left out
	troubled   bool   // something in it has failed, so that it is never left out
}

func indent(a *runview.Attempt, l line) line {
	if a.Depth == 0 {
		return l
	}
	return append(line{{strings.Repeat(guide.text, a.Depth), guide.style}}, l...)
}

// introduce puts an attempt's heading above the first lines that are told from inside it.
func (s *story) introduce(a *runview.Attempt, lines []line) []line {
	if len(lines) == 0 || s.sections[a].introduced {
		return lines
	}
	s.sections[a].introduced = true
	return slices.Insert(lines, 0, indent(a, line{{"  ▾ ", faint}, {a.Visit.Path, plain}}))
}

// place puts an attempt's lines in the tree, and returns what can be shown now.
func (s *story) place(a *runview.Attempt, told []line, last bool) (lines []line) {
	if last {
		lines = slices.Concat(s.sections[a].held, s.foldedLines(a))
		delete(s.sections, a)
	}
	for _, l := range told {
		lines = append(lines, indent(a, l))
	}
	for outer := a.Outer; s.sections[outer] != nil && !s.verbose; outer = outer.Outer {
		if lines = s.introduce(outer, lines); outer.Start.Branch {
			s.sections[outer].held, lines = append(s.sections[outer].held, lines...), nil
		}
	}
	return lines
}

// working returns those of some attempts that have a section.
func (s *story) working(attempts []*runview.Attempt) []*runview.Attempt {
	return slices.DeleteFunc(slices.Clone(attempts), func(a *runview.Attempt) bool { return s.sections[a] == nil })
}

// flush returns all the lines that are held in some attempts, under their headings.
func (s *story) flush(attempts []*runview.Attempt) (lines []line) {
	for _, a := range s.working(attempts) {
		lines = append(lines, s.introduce(a, slices.Concat(s.sections[a].held, s.flush(a.Inner)))...)
		s.sections[a].held = nil
	}
	return lines
}

// unfinished tells of the attempts that a launch has left open, in a run that then had this status.
func (s *story) unfinished(attempts []*runview.Attempt, status event.Status, width int) (lines []line) {
	if s.sections[s.run.Asking] != nil {
		status = event.Waiting
	}
	for _, a := range s.working(attempts) {
		lines = append(lines, s.unfinished(a.Inner, status, width)...)
		state := a.State(status)
		mark := statusMark(event.Status(state))
		told := line{{"  " + mark.text, mark.style}, name(a.Visit.Path, width, plain), {"  " + string(state), mark.style}}
		lines = append(lines, s.place(a, []line{told}, true)...)
	}
	return lines
}
