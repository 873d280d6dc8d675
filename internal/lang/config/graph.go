package config

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/suggest"
)

// A Position is a stage, or [End], at which a run stands.
type Position struct {
	workflow *Definition
	name     string
	earlier  map[string]bool // A run can come to these stages before it.
}

// PositionAt returns the position with this name.
func (w *Definition) PositionAt(name string) Position {
	return Position{workflow: w, name: name, earlier: w.reach(w.First().Name, name)}
}

// Holds says whether a stage is the one at the position, or a branch of it.
func (p Position) Holds(stage *Stage) bool { return cmp.Or(stage.Outer, stage).Name == p.name }

// MayHavePassed says whether a run can come to a stage before the position, and can end from there without it.
func (p Position) MayHavePassed(stage *Stage) bool {
	name := cmp.Or(stage.Outer, stage).Name
	return p.earlier[name] && p.workflow.reach(p.name, name)[End]
}

// Follows says whether every way from the start to the position leads through a stage. It is false for a branch.
func (p Position) Follows(stage *Stage) bool {
	return !p.workflow.reach(p.workflow.First().Name, stage.Name)[p.name]
}

// reach returns the stages, and End, to which a run can come from one stage without entering another.
func (w *Definition) reach(from, avoided string) map[string]bool {
	seen := w.Walk(func(s *Stage) bool { return s.Name == avoided }, from)
	delete(seen, avoided)
	return seen
}

// Walk returns the stages and other targets to which a run can come from some, if it goes on from none that stops it.
func (w *Definition) Walk(stops func(*Stage) bool, from ...string) map[string]bool {
	seen := map[string]bool{}
	for queue := from; len(queue) > 0; queue = queue[1:] {
		if stage := w.stages[queue[0]]; stage != nil && !seen[stage.Name] && !stops(stage) {
			queue = append(queue, stage.Successors()...)
		}
		seen[queue[0]] = true
	}
	return seen
}

// CheckTarget reports a name that is neither a stage nor one of the other targets.
func (w *Definition) CheckTarget(p *Problems, name string, at hcl.Range, others ...string) bool {
	if stage := w.stages[name]; stage != nil && stage.Outer != nil {
		p.Add(at, "Stage inside a parallel block", "%q runs only as part of %q; name that.", name, stage.Outer.Name)
		return false
	} else if stage != nil || slices.Contains(others, name) {
		return true
	}
	if name != "" { // An empty one is reported already.
		p.Add(at, "Unknown stage", "There is no stage %q.%s", name, suggest.Hint(name, append(w.Names("stage"), others...)))
	}
	return false
}
