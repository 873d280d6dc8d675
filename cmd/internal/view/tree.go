package view

import (
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/host/event"
)

// guide stands before a line once for each stage that it is in.
var guide = span{"  │", faint}

// An activeStage has started and not ended.
type activeStage struct {
	path        string
	description string
	correction  string
	runtime     string
	doing       string
	started     time.Time
	costUSD     float64
	calls       []int
	waiting     bool

	outer          *activeStage
	inner          []*activeStage
	depth          int
	branch         bool
	total, done    int    // of a for_each's items
	nextCorrection string // the one that the next stage in it works on
	introduced     bool   // its heading has been told
	held           []line // a branch's, until it ends, so that those of two branches do not mix
}

func (s *story) open(e event.Event, start *event.StageStart) *activeStage {
	outer := s.active[start.Parent]
	if outer == nil {
		outer = &s.top
	}
	stage := &activeStage{
		path: e.Stage, description: start.Description, correction: outer.nextCorrection, started: e.Time,
		outer: outer, branch: start.Branch,
	}
	if outer != &s.top {
		stage.depth = outer.depth + 1
	}
	if s.active == nil {
		s.active = map[string]*activeStage{}
	}
	s.active[e.Stage], outer.inner, outer.nextCorrection = stage, append(outer.inner, stage), ""
	return stage
}

func (s *story) shut(stage *activeStage) {
	delete(s.active, stage.path)
	stage.outer.done++
	stage.outer.inner = slices.DeleteFunc(stage.outer.inner, func(other *activeStage) bool { return other == stage })
}

// below yields the stages in this one, each before those in it.
func (a *activeStage) below(yield func(*activeStage) bool) {
	var walk func(*activeStage) bool
	walk = func(outer *activeStage) bool {
		return !slices.ContainsFunc(outer.inner, func(stage *activeStage) bool { return !yield(stage) || !walk(stage) })
	}
	walk(a)
}

func (a *activeStage) indent(l line) line {
	if a.depth == 0 {
		return l
	}
	return append(line{{strings.Repeat(guide.text, a.depth), guide.style}}, l...)
}

func (a *activeStage) heading() line { return a.indent(line{{"  ▾ ", faint}, {a.path, plain}}) }

// place puts a stage's lines in the tree, and returns what can be shown now.
func (s *story) place(stage *activeStage, told []line) (lines []line) {
	if s.active[stage.path] != stage {
		lines = stage.held
	}
	for _, l := range told {
		lines = append(lines, stage.indent(l))
	}
	for outer := stage.outer; outer != &s.top && !s.verbose && len(lines) > 0; outer = outer.outer {
		if !outer.introduced {
			outer.introduced = true
			lines = slices.Insert(lines, 0, outer.heading())
		}
		if outer.branch {
			outer.held, lines = append(outer.held, lines...), nil
		}
	}
	return lines
}

// flush returns all the lines that are held below a stage, under their headings.
func (a *activeStage) flush() (lines []line) {
	for _, stage := range a.inner {
		below := slices.Concat(stage.held, stage.flush())
		if stage.held = nil; len(below) > 0 && !stage.introduced {
			stage.introduced = true
			lines = append(lines, stage.heading())
		}
		lines = append(lines, below...)
	}
	return lines
}

// unfinished tells of the stages that have not ended in a run with this status.
func (s *story) unfinished(status event.Status, width int) (lines []line) {
	for stage := range s.top.below {
		if stage.waiting {
			status = event.Waiting
		}
	}
	mark := statusMark(status)
	for len(s.top.inner) > 0 {
		stage := s.top.inner[0]
		for len(stage.inner) > 0 {
			stage = stage.inner[0]
		}
		s.shut(stage)
		told := line{{"  " + mark.text, mark.style}, name(stage.path, width, plain), {"  " + string(status), mark.style}}
		lines = append(lines, s.place(stage, []line{told})...)
	}
	return lines
}
