package workflow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

func (d *decoder) checkGraph() (targetsKnown bool) {
	// With a wrong target, reachability and cycles would only add confusion.
	if !d.checkEdges() || d.w.First() == nil {
		return false
	}
	d.checkReachable()
	d.checkBounded()
	return true
}

func (d *decoder) checkEdges() (targetsKnown bool) {
	targetsKnown = true
	check := func(name string, at hcl.Range, others ...string) {
		targetsKnown = d.checkTarget(name, at, others...) && targetsKnown
		if d.w.Finally != nil && name == d.w.Finally.Name {
			d.fail(at, "Invalid finally", `No edge leads to the finally stage: it runs by itself after "end".`)
		}
	}
	exhaustedTargets := map[string]string{}
	for _, stage := range d.w.Stages {
		if stage.nextAt != nil {
			check(stage.Next, *stage.nextAt, End)
		}
		for _, edge := range stage.Edges() {
			check(edge.To, edge.toAt, End, Fail)
			if edge.Exhausted != "" {
				check(edge.Exhausted, edge.exhaustedAt, End)
				exhaustedTargets[edge.Exhausted] = edge.Name
			}
		}
		always := slices.IndexFunc(stage.On, func(edge *Edge) bool { return edge.When == nil })
		if always >= 0 && always+1 < len(stage.On) {
			d.fail(stage.On[always+1].at, "Unreachable edge", "The edge %q above it has no when, so it always wins.",
				stage.On[always].Outcome)
		}
	}
	for _, stage := range d.w.Stages {
		if edge := exhaustedTargets[stage.Next]; edge != "" && stage.Next != End && stage.nextAt == nil && stage.takesNext() {
			d.fail(stage.at, "Missing next",
				"The stage below, %q, is where %s goes when it is exhausted. Say where %q goes when all is well, "+
					`such as next = "end".`, stage.Next, edge, stage.Name)
		}
	}
	return targetsKnown
}

func (d *decoder) checkReachable() {
	reached := map[string]bool{d.w.First().Name: true}
	queue := []*Stage{d.w.First()}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, name := range queue[0].Successors() {
			if next := d.w.stages[name]; next != nil && !reached[name] {
				reached[name] = true
				queue = append(queue, next)
			}
		}
	}
	for _, stage := range d.w.Stages {
		if !reached[stage.Name] && stage != d.w.Finally {
			d.fail(stage.at, "Unreachable stage", "Nothing leads to %q. Give it an edge, or remove it.", stage.Name)
		}
	}
}

// An arrow is a way out of a stage that can be taken any number of times.
type arrow struct {
	to string
	at hcl.Range
}

func unboundedArrows(stage *Stage) []arrow {
	var arrows []arrow
	if stage.takesNext() {
		arrows = append(arrows, arrow{stage.Next, *cmp.Or(stage.nextAt, &stage.at)})
	}
	for _, edge := range stage.Edges() {
		if edge.Max == nil {
			arrows = append(arrows, arrow{edge.To, edge.toAt})
		} else if edge.Exhausted != "" {
			arrows = append(arrows, arrow{edge.Exhausted, edge.exhaustedAt})
		}
	}
	return arrows
}

// checkBounded refuses a cycle of unbounded arrows. That is enough for every run
// to end, although a gate's count starts afresh: a gate that is reached without
// end also leaves by an unbounded arrow without end.
func (d *decoder) checkBounded() {
	var path []string
	onPath, done := map[string]int{}, map[string]bool{}
	var visit func(stage *Stage)
	visit = func(stage *Stage) {
		if stage == nil || done[stage.Name] {
			return
		}
		onPath[stage.Name] = len(path)
		path = append(path, stage.Name)
		for _, a := range unboundedArrows(stage) {
			if i, cyclic := onPath[a.to]; cyclic {
				d.fail(a.at, "Unbounded cycle", "%.500s -> %s could repeat for ever. Put max on one of its edges; "+
					"next and exhausted cannot be bounded.", strings.Join(path[i:], " -> "), a.to)
			} else {
				visit(d.w.stages[a.to])
			}
		}
		path = path[:len(path)-1]
		delete(onPath, stage.Name)
		done[stage.Name] = true
	}
	for _, stage := range d.w.Stages {
		visit(stage)
	}
}
