package graph

import (
	"fmt"
	"strings"

	"github.com/flow/flow/internal/lang/config"
)

// DOT returns the graph in the language of Graphviz.
func (g *Graph) DOT() string {
	var out strings.Builder
	fmt.Fprintf(&out, "digraph %s {\n  node [shape=box]\n", dotString(g.name))
	for _, n := range g.nodes {
		if n.branches == nil {
			fmt.Fprintf(&out, "  %s\n", n.dotNode())
			continue
		}
		// An edge cannot end at a cluster, so the block is also a node inside its own.
		fmt.Fprintf(&out, "  subgraph %s {\n    %s\n", dotString("cluster_"+n.name), n.dotNode())
		for _, branch := range n.branches {
			fmt.Fprintf(&out, "    %s\n    %s -> %s [style=dotted, arrowhead=none]\n",
				branch.dotNode(), dotString(n.name), dotString(branch.name))
		}
		out.WriteString("  }\n")
	}
	above := map[string]bool{}
	for _, n := range g.nodes {
		for _, e := range n.edges {
			fmt.Fprintf(&out, "  %s -> %s%s\n", dotString(n.name), dotString(e.to), e.dotAttributes(above[e.to]))
		}
		above[n.name] = true
	}
	out.WriteString("}\n")
	return out.String()
}

func (n *node) dotNode() string {
	shape := ""
	switch n.kind {
	case "":
		return dotString(n.name) + " [shape=oval]"
	case config.GateStage, config.CommitStage, config.MergeStage:
		shape = ", shape=hexagon"
	case config.SubflowStage:
		shape = ", peripheries=2"
	}
	return fmt.Sprintf("%s [label=%s%s]", dotString(n.name), dotString(n.name+"\n"+n.detail), shape)
}

func (e edge) dotAttributes(leadsBack bool) string {
	var list []string
	if e.kind != nextEdge {
		list = append(list, "label="+dotString(e.label), "color="+dotString(e.kind.colour()))
	}
	if e.kind.dashed() {
		list = append(list, "style=dashed")
	}
	if leadsBack { // or else Graphviz may put the middle of a loop at the top
		list = append(list, "constraint=false")
	}
	if list == nil {
		return ""
	}
	return " [" + strings.Join(list, ", ") + "]"
}

// dotString quotes text. Graphviz reads entities in a label, so & is escaped too.
func dotString(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "&", "&amp;").Replace(text) + `"`
}
