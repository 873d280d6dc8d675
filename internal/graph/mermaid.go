package graph

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/flow/flow/internal/lang/config"
)

// Mermaid returns the graph as a Mermaid flowchart.
func (g *Graph) Mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart TD\n")
	ids := map[string]string{} // a name may be one of Mermaid's keywords, as end is
	for i, n := range g.nodes {
		id := fmt.Sprint("n", i)
		ids[n.name] = id
		if n.branches == nil {
			fmt.Fprintf(&out, "  %s%s\n", id, n.mermaidShape())
			continue
		}
		fmt.Fprintf(&out, "  subgraph %s [\"%s\"]\n", id, mermaidText(n.name+" ("+n.detail+")"))
		for j, branch := range n.branches {
			fmt.Fprintf(&out, "    %s_%d%s\n", id, j, branch.mermaidShape())
		}
		out.WriteString("  end\n")
	}
	for _, n := range g.nodes {
		for _, e := range n.edges {
			arrow := "-->"
			if e.kind.dashed() {
				arrow = "-.->"
			} else if e.kind == correctionEdge {
				arrow = "==>"
			}
			if e.label != "" {
				arrow += `|"` + mermaidText(e.label) + `"|`
			}
			fmt.Fprintf(&out, "  %s %s %s\n", ids[n.name], arrow, ids[e.to])
		}
	}
	return out.String()
}

func (n *node) mermaidShape() string {
	label := `"` + mermaidText(n.name) + "<br>" + mermaidText(n.detail) + `"`
	switch n.kind {
	case "":
		return `(["` + n.name + `"])`
	case config.GateStage, config.CommitStage, config.MergeStage:
		return "{{" + label + "}}"
	case config.SubflowStage:
		return "[[" + label + "]]"
	}
	return "[" + label + "]"
}

// mermaidText writes as an entity all that Mermaid might read as its own syntax, HTML or Markdown.
func mermaidText(text string) string {
	runes := []rune(text)
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var out strings.Builder
	for i, r := range runes {
		if inWord(i) || strings.ContainsRune(" .,-+/()", r) || r == '_' && inWord(i-1) && inWord(i+1) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
