package graph

import (
	"slices"
	"strings"
)

// Text draws the graph with box-drawing characters, for a terminal.
func (g *Graph) Text() string {
	l := g.layout()
	margins := l.margins()
	var out strings.Builder
	out.WriteString("workflow " + g.name + "\n\n")
	for i, r := range l.rows {
		out.WriteString(strings.TrimRight(string(margins[i])+r.text(), " ") + "\n")
	}
	return out.String()
}

func (r row) text() string {
	switch {
	case r.kind == nodeRow && r.node.kind == "":
		return "■ " + r.node.name
	case r.kind == nodeRow:
		return "● " + r.node.name + "  (" + r.node.detail + ")"
	case r.kind == branchRow:
		return "│   ○ " + r.branch.name + "  (" + r.branch.detail + ")"
	case r.kind == edgeRow && r.last:
		return "╯   " + r.edge.caption()
	case r.kind == edgeRow:
		return "┤   " + r.edge.caption()
	case r.last:
		return ""
	}
	return "│"
}

// margins draws the lanes, and returns what stands to the left of each row.
func (l layout) margins() [][]rune {
	margins := make([][]rune, len(l.rows))
	if l.columns == 0 {
		return margins
	}
	width := 2*l.columns + 2
	for i := range margins {
		margins[i] = slices.Repeat([]rune{' '}, width)
	}
	x := func(in *lane) int { return 2 * (l.columns - 1 - in.column) }
	for _, in := range l.lanes {
		for i := in.top; i <= in.bottom; i++ {
			margins[i][x(in)] = '│'
		}
	}
	join := func(i int, in *lane) {
		switch i {
		case in.top:
			margins[i][x(in)] = '╭'
		case in.bottom:
			margins[i][x(in)] = '╰'
		default:
			margins[i][x(in)] = '├'
		}
		for at := x(in); at < width; at++ {
			if margins[i][at] == ' ' { // it passes under other lanes, so a crossing does not look like a join
				margins[i][at] = '─'
			}
		}
	}
	for i, r := range l.rows {
		if r.kind == edgeRow {
			join(i, l.lanes[r.edge.to])
		} else if in := l.lanes[r.node.name]; in != nil && r.kind == nodeRow {
			join(i, in)
			copy(margins[i][width-2:], []rune("► "))
		}
	}
	return margins
}
