package graph

import (
	"fmt"
	"strings"
)

// A Trace is the way that a run has taken through its workflow.
type Trace struct {
	States map[string]string // a word for each stage that it has reached, and for end or fail
	Edges  map[string]int    // how often it has taken each edge, by [EdgeName]
}

// EdgeName names the edge that a stage takes with an outcome.
func EdgeName(stage, outcome string, exhausted bool) string {
	if exhausted {
		return stage + "." + outcome + " (exhausted)"
	}
	return stage + "." + outcome
}

// TracedSVG is [Graph.SVG] for a narrow place in a page, which brings the style. A stage that
// was reached has its state in data-status, and an edge that was taken has the class "taken".
func (g *Graph) TracedSVG(trace Trace) string {
	return (&Graph{name: g.name, nodes: trace.mark(g.nodes)}).svg("")
}

func (t Trace) mark(nodes []*node) (marked []*node) {
	for _, n := range nodes {
		m := &node{name: n.name, kind: n.kind, detail: string(n.kind), branches: t.mark(n.branches), state: t.States[n.name]}
		for _, e := range n.edges {
			if e.taken = t.Edges[e.name]; e.taken > 0 && e.kind == correctionEdge {
				outcome, _, _ := strings.Cut(e.label, ",") // a gate's bound is on a streak, so the total can pass it
				e.label = fmt.Sprintf("%d× %s", e.taken, outcome)
			}
			m.edges = append(m.edges, e)
		}
		marked = append(marked, m)
	}
	return marked
}

func (e edge) class() string {
	if e.taken > 0 {
		return "edge taken " + string(e.kind)
	}
	return "edge " + string(e.kind)
}
