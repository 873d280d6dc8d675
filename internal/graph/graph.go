// Package graph draws a workflow: as text for a terminal, as SVG, and as source for
// Mermaid and Graphviz. It needs no inputs, and one file always gives one picture.
package graph

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// A Graph is what there is to draw of a workflow. All its text is printable, and on one line.
type Graph struct {
	name  string
	nodes []*node // the stages in the file's order, then end, fail if an edge leads there, and finally
}

// A node is a stage, or else end or fail.
type node struct {
	name     string
	kind     config.Kind // empty for end and fail
	detail   string      // the kind, and how the stage runs
	branches []*node
	edges    []edge // in the order in which they are tried
	state    string // in a run
}

type edge struct {
	kind  edgeKind
	to    string
	label string
	name  string // as in [Trace.Edges]
	taken int    // in a run
}

// An edgeKind decides how an edge looks. In SVG it is the edge's class.
type edgeKind string

const (
	nextEdge       edgeKind = "next"
	outcomeEdge    edgeKind = "outcome"
	correctionEdge edgeKind = "correction"
	exhaustedEdge  edgeKind = "exhausted"
	failureEdge    edgeKind = "failure"
	finallyEdge    edgeKind = "finally"
)

func (k edgeKind) dashed() bool { return k == exhaustedEdge || k == finallyEdge }

// colour can be read on white and on black.
func (k edgeKind) colour() string {
	switch k {
	case correctionEdge, exhaustedEdge:
		return "#b36b00"
	case failureEdge:
		return "#dc3d43"
	case outcomeEdge:
		return "#2b7bd9"
	}
	return "#737b85"
}

// New returns the graph of a workflow. A subflow is one node. Fail is drawn only where an
// edge names it, although any stage can fail, as can a bound that has no exhausted.
func New(w *eval.Workflow) *Graph {
	g := &Graph{name: printable(w.Name)}
	fails := false
	for _, stage := range w.Stages {
		if stage != w.Finally {
			n := stageNode(w, stage)
			n.edges = edgesOf(w, stage)
			g.nodes = append(g.nodes, n)
			fails = fails || slices.Contains(stage.Successors(), config.Fail)
		}
	}
	endings := []*node{{name: config.End}}
	if fails {
		endings = append(endings, &node{name: config.Fail})
	}
	g.nodes = append(g.nodes, endings...)
	if w.Finally != nil {
		last := stageNode(w, w.Finally)
		last.detail += ", runs however the run ends"
		g.nodes = append(g.nodes, last)
		for _, ending := range endings {
			ending.edges = []edge{{kind: finallyEdge, to: last.name, label: "finally"}}
		}
	}
	return g
}

func stageNode(w *eval.Workflow, stage *config.Stage) *node {
	n := &node{name: stage.Name, kind: stage.Kind, detail: string(stage.Kind)}
	if stage.Subflow != nil {
		n.detail += " " + printable(w.SourceText(stage.Subflow.Source))
	}
	if stage.Gate != nil && stage.Gate.Ask != nil {
		n.detail += ", asks a person"
	}
	if stage.Wait != nil && stage.Wait.Every != nil {
		n.detail += ", every " + shorten(printable(w.SourceText(stage.Wait.Every)))
	}
	if stage.When != nil {
		n.detail += ", when " + shorten(printable(w.Written(stage.When)))
	}
	if stage.ForEach != nil {
		n.detail += ", for_each " + shorten(printable(w.SourceText(stage.ForEach)))
	}
	if stage.OwnWorktree != nil {
		n.detail += ", own worktree"
	}
	if stage.Merge != nil {
		n.detail += " from " + stage.Merge.From
	}
	if stage.MaxParallel != nil {
		n.detail += ", max_parallel " + printable(w.SourceText(stage.MaxParallel))
	}
	for _, branch := range stage.Branches {
		n.branches = append(n.branches, stageNode(w, branch))
	}
	return n
}

func edgesOf(w *eval.Workflow, stage *config.Stage) []edge {
	var edges []edge
	if stage.When != nil {
		name := EdgeName(stage.Name, config.Skipped, false)
		edges = append(edges, edge{kind: outcomeEdge, to: stage.Next, label: config.Skipped, name: name})
	}
	ways := stage.On
	if stage.Gate != nil {
		ways = append([]*config.Edge{stage.Gate.Rejection}, ways...)
	}
	for _, way := range ways {
		e := edge{kind: outcomeEdge, to: way.To, label: way.Outcome, name: EdgeName(stage.Name, way.Outcome, false)}
		if way.To == config.Fail {
			e.kind = failureEdge
		} else if way.Max != nil {
			e.kind, e.label = correctionEdge, way.Outcome+", max "+printable(w.SourceText(way.Max))
		}
		if edges = append(edges, e); way.Exhausted != "" {
			name := EdgeName(stage.Name, way.Outcome, true)
			edges = append(edges, edge{kind: exhaustedEdge, to: way.Exhausted, label: way.Outcome + ", exhausted", name: name})
		}
	}
	if !slices.ContainsFunc(stage.On, func(on *config.Edge) bool { return on.When == nil }) {
		edges = append(edges, edge{kind: nextEdge, to: stage.Next, name: EdgeName(stage.Name, config.OK, false)})
	}
	return edges
}

// printable puts text on one line, and spells out what a terminal would obey or XML forbids.
func printable(text string) string {
	var out strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// shorten keeps a list that is written out from setting the picture's width.
func shorten(text string) string {
	const longest = 48
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest-1]) + "…"
	}
	return text
}
