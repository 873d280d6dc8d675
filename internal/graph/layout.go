package graph

import (
	"cmp"
	"slices"

	"github.com/flow/flow/internal/lang/config"
)

// A layout is the plan that text and SVG share. Nodes stand in one column. Under each is a row
// for every edge but the plain step down, and from there the edge runs in a lane at the left.
// Edges share a lane only if they have one target, so a line can always be followed.
type layout struct {
	rows    []row
	lanes   map[string]*lane // by target
	columns int              // how many lanes lie side by side
}

// A row shows a node or, as its kind says, something that belongs to the node.
type row struct {
	kind   rowKind
	node   *node
	branch *node // of a branchRow
	edge   edge  // of an edgeRow, or a gapRow's step down
	last   bool  // nothing leads on downwards
}

type rowKind int

const (
	nodeRow rowKind = iota
	branchRow
	edgeRow
	gapRow // between two nodes; unless it is last, the step from one to the other
)

// A lane carries the edges to one node. Its column counts outwards from the nodes; the rest are rows.
type lane struct{ column, target, top, bottom int }

func (g *Graph) layout() layout {
	l := layout{lanes: map[string]*lane{}}
	rowOf := map[string]int{}
	for i, n := range g.nodes {
		hasBelow := i+1 < len(g.nodes)
		aside := n.edges
		var down edge
		if len(aside) > 0 {
			down = aside[len(aside)-1]
		}
		stepsDown := hasBelow && down.kind == nextEdge && down.to == g.nodes[i+1].name
		if stepsDown {
			aside = aside[:len(aside)-1]
		}
		rowOf[n.name] = len(l.rows)
		l.rows = append(l.rows, row{kind: nodeRow, node: n})
		for _, branch := range n.branches {
			l.rows = append(l.rows, row{kind: branchRow, node: n, branch: branch})
		}
		for j, e := range aside {
			l.rows = append(l.rows, row{kind: edgeRow, node: n, edge: e, last: !stepsDown && j == len(aside)-1})
		}
		if hasBelow {
			l.rows = append(l.rows, row{kind: gapRow, node: n, edge: down, last: !stepsDown})
		}
	}

	var lanes []*lane
	for i, r := range l.rows {
		if r.kind != edgeRow {
			continue
		}
		to := l.lanes[r.edge.to]
		if to == nil {
			target := rowOf[r.edge.to]
			to = &lane{target: target, top: target, bottom: target}
			l.lanes[r.edge.to], lanes = to, append(lanes, to)
		}
		to.top, to.bottom = min(to.top, i), max(to.bottom, i)
	}
	l.columns = pack(lanes)
	return l
}

// pack gives each lane the innermost column that is free, and returns the number of columns.
// Short lanes go first, so that a loop inside another does not cross it.
func pack(lanes []*lane) int {
	slices.SortStableFunc(lanes, func(a, b *lane) int { return cmp.Compare(a.bottom-a.top, b.bottom-b.top) })
	var columns [][]*lane
	for _, l := range lanes {
		overlaps := func(other *lane) bool { return l.top <= other.bottom && other.top <= l.bottom }
		for l.column < len(columns) && slices.ContainsFunc(columns[l.column], overlaps) {
			l.column++
		}
		if l.column == len(columns) {
			columns = append(columns, nil)
		}
		columns[l.column] = append(columns[l.column], l)
	}
	return len(columns)
}

// caption names the target too, to save the reader from following a long lane.
func (e edge) caption() string { return cmp.Or(e.label, config.OK) + " → " + e.to }
