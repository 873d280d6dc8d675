package check

import (
	"cmp"
	"slices"

	"github.com/flow/flow/internal/lang/config"
)

// paths knows which stages have run whenever a run is at another.
type paths struct {
	nodes      map[string]int // by a stage's name, or End. A branch has its parallel block's; finally has none
	successors [][]int
	dominators
}

func (c *checker) newPaths() *paths {
	stages := slices.DeleteFunc(slices.Clone(c.w.Stages), func(s *config.Stage) bool { return s == c.w.Finally })
	p := &paths{nodes: make(map[string]int, len(c.w.EveryStage())), successors: make([][]int, len(stages)+1)}
	for i, stage := range stages {
		p.nodes[stage.Name] = i
		for _, branch := range stage.Branches {
			p.nodes[branch.Name] = i
		}
	}
	p.nodes[config.End] = len(stages)
	link := func(graph [][]int, from int, to string) {
		if node, known := p.nodes[to]; known {
			graph[from] = append(graph[from], node)
		}
	}
	for i, stage := range stages {
		for _, name := range stage.Successors() {
			link(p.successors, i, name)
		}
	}
	p.dominators = newDominators(p.successors)

	// An edge is exhausted only after it has been taken. So what follows has seen
	// the stages that it leads to, and is better said to come from them.
	refined := make([][]int, len(p.successors))
	for i, stage := range stages {
		if stage.TakesNext() {
			link(refined, i, stage.Next)
		}
		for _, edge := range stage.Edges() {
			link(refined, i, edge.To)
			from := i
			if to, known := p.nodes[edge.To]; known && edge.Exhausted != "" && c.constantNumber(edge.Max) >= 1 {
				from = p.lastOfDetour(i, to)
			}
			link(refined, from, edge.Exhausted)
		}
	}
	p.dominators = newDominators(refined)
	return p
}

// lastOfDetour follows an edge for as long as there is one way on, to nodes that have no other way in.
func (p *paths) lastOfDetour(from, to int) int {
	for from != to && p.dominates(from, to) && to != p.nodes[config.End] {
		if from = to; len(p.successors[from]) == 1 {
			to = p.successors[from][0]
		}
	}
	return from
}

// constantNumber returns 0 for all but a constant number.
func (c *checker) constantNumber(e *config.Expr) float64 {
	if e == nil || !e.Constant {
		return 0
	}
	number, _ := c.constants.Number(e) // a faulty one is reported already
	return *cmp.Or(number, new(0.0))
}

// precedes says whether a stage has run whenever the run comes to another, or to End.
func (p *paths) precedes(stage, reader string) bool {
	to, ordered := p.nodes[reader]
	if ordered && !p.reaches(to) {
		return true
	}
	from, known := p.nodes[stage]
	return ordered && known && from != to && p.dominates(from, to)
}

// implies says whether a stage has run whenever another has.
func (p *paths) implies(other, stage string) bool {
	a, known := p.nodes[stage]
	b, otherKnown := p.nodes[other]
	return other == stage || known && otherKnown && p.dominates(a, b)
}

// precedesReturn says whether a stage has run whenever the run comes to another for the second time.
func (p *paths) precedesReturn(stage, reader string) bool {
	avoided, known := p.nodes[stage]
	start, ordered := p.nodes[reader]
	if !known || !ordered || avoided == start {
		return known && ordered
	}
	seen := map[int]bool{avoided: true}
	for queue := slices.Clone(p.successors[start]); len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; !seen[node] {
			seen[node] = true
			queue = append(queue, p.successors[node]...)
		}
	}
	return !seen[start]
}
