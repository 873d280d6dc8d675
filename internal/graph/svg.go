package graph

import (
	"fmt"
	"html"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/flow/flow/internal/lang/config"
)

// Sizes in pixels. The font is monospaced, so the width of text is known without measuring it.
const (
	padding      = 16
	charWidth    = 8
	laneWidth    = 16
	boxHeight    = 32
	branchHeight = 36
	edgeHeight   = 22
	gapHeight    = 20
	inset        = 12 // from a box's side to its text
	spineInset   = 24 // from a box's side to the line that leads down
	radius       = 6
	arrowLength  = 8
)

// The light colours are attributes, which hold in a viewer or page that ignores this style.
const darkStyle = `<style>@media (prefers-color-scheme: dark) {
.flow-graph { color: #e6edf3 }
.flow-graph .paper { fill: #0d1117 }
.flow-graph .box { fill: #1c222b }
.flow-graph .detail { fill: #a5aeb8 }
}</style>
`

// SVG draws the graph as an image that can stand alone or inside a page. It has no scripts
// and no ids, and follows the reader's light or dark scheme. Each stage, in a parallel block
// too, is a group with its name in data-stage, whose first child is a rect of class box.
func (g *Graph) SVG() string { return g.svg(darkStyle) }

func (g *Graph) svg(style string) string {
	c := newCanvas(g.layout())
	for i, r := range c.rows {
		switch {
		case r.kind == nodeRow:
			c.box(r.node, c.left, c.tops[i], c.boxWidth)
		case r.kind == edgeRow:
			c.sideEdge(i)
		case r.kind == gapRow && !r.last:
			c.stepDown(i)
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" class="flow-graph" role="img" `+
		`width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" color="#1f2328" font-size="13" `+
		`font-family="ui-monospace, Menlo, Consolas, monospace">`+"\n<title>%[3]s</title>\n%[4]s"+
		`<rect class="paper" width="%[1]d" height="%[2]d" fill="#fff"/>`+"\n%[5]s</svg>\n",
		c.right+padding, c.tops[len(c.rows)]+padding, html.EscapeString(g.name), style, c.body.String())
}

// A canvas is a layout in pixels, and what has been drawn of it.
type canvas struct {
	layout
	tops        []int // of each row, and of what would follow them
	left, right int   // of the boxes, and of the widest box or caption
	boxWidth    int
	body        strings.Builder
}

func newCanvas(l layout) *canvas {
	c := &canvas{layout: l, tops: []int{padding}, left: padding}
	if l.columns > 0 {
		c.left += l.columns*laneWidth + arrowLength
	}
	captionWidth := 0
	for i, r := range l.rows {
		height := gapHeight
		switch r.kind {
		case nodeRow:
			height, c.boxWidth = boxHeight, max(c.boxWidth, r.node.width())
		case branchRow:
			height, c.boxWidth = branchHeight, max(c.boxWidth, r.branch.width()+2*inset)
		case edgeRow:
			height, captionWidth = edgeHeight, max(captionWidth, spineInset+inset+textWidth(r.edge.caption()))
		}
		c.tops = append(c.tops, c.tops[i]+height)
	}
	c.right = c.left + max(c.boxWidth, captionWidth)
	return c
}

func textWidth(text string) int { return charWidth * uniseg.StringWidth(text) }

func (n *node) width() int { return textWidth(n.name+" "+n.detail) + 2*inset }

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(&c.body, format+"\n", args...) }

func (c *canvas) box(n *node, x, y, width int) {
	name, corner, stroke := html.EscapeString(n.name), radius, nextEdge.colour()
	var state string
	if n.state != "" {
		state = fmt.Sprintf(` data-status="%s"`, html.EscapeString(n.state))
	}
	if n.kind == "" {
		c.printf(`<g data-ending="%s"%s>`, name, state)
		width, corner = n.width()+charWidth, boxHeight/2
	} else {
		c.printf(`<g data-stage="%s" data-kind="%s"%s>`, name, n.kind, state)
	}
	switch {
	case n.name == config.Fail:
		stroke = failureEdge.colour()
	case n.kind == config.GateStage, n.kind == config.CommitStage, n.kind == config.MergeStage:
		stroke = correctionEdge.colour()
	case n.kind == config.AgentStage:
		stroke = outcomeEdge.colour()
	}
	c.printf(`<rect class="box" x="%d" y="%d" width="%d" height="%d" rx="%d" fill="#f6f8fa" stroke="%s"/>`,
		x, y, width, boxHeight+len(n.branches)*branchHeight, corner, stroke)
	c.printf(`<text x="%d" y="%d" fill="currentColor"><tspan font-weight="bold">%s</tspan> `+
		`<tspan class="detail" fill="#59636e">%s</tspan></text>`,
		x+max(inset, corner+2), baseline(y+boxHeight/2), name, html.EscapeString(n.detail))
	for i, branch := range n.branches {
		c.box(branch, x+inset, y+boxHeight+i*branchHeight-2, width-2*inset)
	}
	c.printf(`</g>`)
}

// baseline centres a line of text on y.
func baseline(y int) int { return y + 4 }

// turn is where the edge of a row leaves the line that leads down.
func (c *canvas) turn(i int) int { return c.tops[i+1] - radius }

// origin is where the line that leads down into a row begins: at the box, or the last turn.
func (c *canvas) origin(i int) int {
	if c.rows[i-1].kind == edgeRow {
		return c.turn(i - 1)
	}
	return c.tops[i]
}

func (c *canvas) stepDown(i int) {
	x, tip, colour := c.left+spineInset, c.tops[i+1], nextEdge.colour()
	c.printf(`<g class="%s">`, c.rows[i].edge.class())
	c.printf(`<path d="M%d %dV%d" stroke="%s" stroke-width="1.5"/>`, x, c.origin(i), tip-arrowLength, colour)
	c.printf(`<path d="M%d %dl-4 -%dh8z" fill="%s"/>`, x, tip, arrowLength, colour)
	c.printf(`</g>`)
}

func (c *canvas) sideEdge(i int) {
	e := c.rows[i].edge
	in, colour := c.lanes[e.to], e.kind.colour()
	spine, x := c.left+spineInset, c.left-arrowLength-(in.column+1)*laneWidth
	from, to := c.turn(i), c.tops[in.target]+boxHeight/2
	bend, dashes := radius, "none"
	if to < from {
		bend = -radius
	}
	if e.kind.dashed() {
		dashes = "5 4"
	}
	c.printf(`<g class="%s">`, e.class())
	c.printf(`<path d="M%d %dV%d" stroke="%s" stroke-width="1.5"/>`, spine, c.origin(i), from, nextEdge.colour())
	path := fmt.Sprintf("M%d %dH%dQ%d %d %d %dV%dQ%d %d %d %dH%d",
		spine, from, x+radius, x, from, x, from+bend, to-bend, x, to, x+radius, to, c.left-arrowLength)
	c.printf(`<path d="%s" fill="none" stroke="%s" stroke-width="1.5" stroke-dasharray="%s"/>`, path, colour, dashes)
	c.printf(`<path d="M%d %dl-%d -4v8z" fill="%s"/>`, c.left, to, arrowLength, colour)
	c.printf(`<circle cx="%d" cy="%d" r="3" fill="%s"/>`, spine, from, colour)
	c.printf(`<text x="%d" y="%d" fill="currentColor">%s</text>`,
		spine+inset, baseline(from), html.EscapeString(e.caption()))
	c.printf(`</g>`)
}
