package workflow

import (
	"cmp"
	"slices"
)

// EveryStage returns the workflow's stages, with those inside its parallel blocks.
func (w *Workflow) EveryStage() []*Stage { return slices.Clone(w.every) }

// A Position is a stage, or [End], at which a run stands.
type Position struct {
	workflow *Workflow
	name     string
	earlier  map[string]bool // the stages to which a run can come before it
}

// PositionAt returns the position with this name.
func (w *Workflow) PositionAt(name string) Position {
	return Position{workflow: w, name: name, earlier: w.reach(w.First().Name, name)}
}

// Holds says whether a stage is the one at the position, or a branch of it.
func (p Position) Holds(stage *Stage) bool { return cmp.Or(stage.outer, stage).Name == p.name }

// MayHavePassed says whether a run can come to a stage before the position, and can end from there without it.
func (p Position) MayHavePassed(stage *Stage) bool {
	name := cmp.Or(stage.outer, stage).Name
	return p.earlier[name] && p.workflow.reach(p.name, name)[End]
}

// Follows says whether every way from the start to the position leads through a stage. It is false for a branch.
func (p Position) Follows(stage *Stage) bool {
	return !p.workflow.reach(p.workflow.First().Name, stage.Name)[p.name]
}

// reach returns the stages, and End, to which a run can come from one stage without entering another.
func (w *Workflow) reach(from, avoided string) map[string]bool {
	seen := map[string]bool{}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; name != avoided && !seen[name] {
			seen[name] = true
			if stage := w.stages[name]; stage != nil {
				queue = append(queue, stage.Successors()...)
			}
		}
	}
	return seen
}
