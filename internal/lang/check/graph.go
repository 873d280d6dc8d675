package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/config"
)

func (c *checker) checkGraph() (targetsKnown bool) {
	c.checkMerges()
	// With a wrong target, reachability and cycles would only add confusion.
	if !c.checkEdges() || c.w.First() == nil {
		return false
	}
	c.checkReachable()
	c.checkBounded()
	return true
}

func (c *checker) checkEdges() (targetsKnown bool) {
	targetsKnown = true
	check := func(name string, at hcl.Range, others ...string) {
		targetsKnown = c.w.CheckTarget(&c.Problems, name, at, others...) && targetsKnown
		if c.w.Finally != nil && name == c.w.Finally.Name {
			c.Add(at, "Invalid finally", `No edge leads to the finally stage: it runs by itself after "end".`)
		}
	}
	exhaustedTargets := map[string]string{}
	for _, stage := range c.w.Stages {
		if stage.NextAt != nil {
			check(stage.Next, *stage.NextAt, config.End)
		}
		for _, edge := range stage.Edges() {
			check(edge.To, edge.ToAt, config.End, config.Fail)
			if edge.Exhausted != "" {
				check(edge.Exhausted, edge.ExhaustedAt, config.End)
				exhaustedTargets[edge.Exhausted] = edge.Name
			}
		}
		always := slices.IndexFunc(stage.On, func(edge *config.Edge) bool { return edge.When == nil })
		if always >= 0 && always+1 < len(stage.On) {
			c.Add(stage.On[always+1].At, "Unreachable edge", "The edge %q above it has no when, so it always wins.",
				stage.On[always].Outcome)
		}
	}
	for _, stage := range c.w.Stages {
		edge := exhaustedTargets[stage.Next]
		if edge != "" && stage.Next != config.End && stage.NextAt == nil && stage.TakesNext() {
			c.Add(stage.At, "Missing next",
				"The stage below, %q, is where %s goes when it is exhausted. Say where %q goes when all is well, "+
					`such as next = "end".`, stage.Next, edge, stage.Name)
		}
	}
	return targetsKnown
}

func (c *checker) checkReachable() {
	reached := c.w.Walk(func(*config.Stage) bool { return false }, c.w.First().Name)
	for _, stage := range c.w.Stages {
		if !reached[stage.Name] && stage != c.w.Finally {
			c.Add(stage.At, "Unreachable stage", "Nothing leads to %q. Give it an edge, or remove it.", stage.Name)
		}
	}
}

// An arrow is a way out of a stage that can be taken any number of times.
type arrow struct {
	to string
	at hcl.Range
}

func unboundedArrows(stage *config.Stage) []arrow {
	var arrows []arrow
	if stage.TakesNext() {
		arrows = append(arrows, arrow{stage.Next, *cmp.Or(stage.NextAt, &stage.At)})
	}
	for _, edge := range stage.Edges() {
		if edge.Max == nil {
			arrows = append(arrows, arrow{edge.To, edge.ToAt})
		} else if edge.Exhausted != "" {
			arrows = append(arrows, arrow{edge.Exhausted, edge.ExhaustedAt})
		}
	}
	return arrows
}

// checkBounded refuses a cycle of unbounded arrows. That is enough for every run
// to end, although a gate's count starts afresh: a gate that is reached without
// end also leaves by an unbounded arrow without end.
func (c *checker) checkBounded() {
	var path []string
	onPath, done := map[string]int{}, map[string]bool{}
	var visit func(stage *config.Stage)
	visit = func(stage *config.Stage) {
		if stage == nil || done[stage.Name] {
			return
		}
		onPath[stage.Name] = len(path)
		path = append(path, stage.Name)
		for _, a := range unboundedArrows(stage) {
			if i, cyclic := onPath[a.to]; cyclic {
				c.Add(a.at, "Unbounded cycle", "%.500s -> %s could repeat for ever. Put max on one of its edges; "+
					"next and exhausted do not take a max.", strings.Join(path[i:], " -> "), a.to)
			} else {
				visit(c.w.Stage(a.to))
			}
		}
		path = path[:len(path)-1]
		delete(onPath, stage.Name)
		done[stage.Name] = true
	}
	for _, stage := range c.w.Stages {
		visit(stage)
	}
}
