package graph_test

import (
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/graph"
	"github.com/flow/flow/internal/lang"
)

// Names of stages are identifiers, but the workflow's name and expressions can hold anything.
const hostile = `
workflow "</title><script>&\"\\\u001b[2J\u202e\uffff" {}
input "file" {}
parallel "_both_" {
  code "größe" { for_each = ["]]><script>", "\"&amp;|"] }
  subflow "subgraph" { source = "${input.file}'><script>" }
}
gate "style" {
  run     = ["true"]
  back_to = "_both_"
  max     = length(["</text><script>"])
}
`

func load(t *testing.T, text string) *graph.Graph {
	t.Helper()
	path := filepath.Join(t.TempDir(), "w.hcl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	w, err := lang.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return graph.New(w)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is not in:\n%s", part, text)
		}
	}
}

func TestSVGIsWellFormedWithHostileNames(t *testing.T) {
	decoder := xml.NewDecoder(strings.NewReader(load(t, hostile).SVG()))
	drawing := []string{"svg", "title", "style", "g", "rect", "path", "circle", "text", "tspan"}
	var stages []string
	var text strings.Builder
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			if !slices.Contains(drawing, token.Name.Local) {
				t.Errorf("there is a %s element", token.Name.Local)
			}
			for _, attribute := range token.Attr {
				if attribute.Name.Local == "data-stage" {
					stages = append(stages, attribute.Value)
				}
			}
		}
	}
	if want := []string{"_both_", "größe", "subgraph", "style"}; !slices.Equal(stages, want) {
		t.Errorf("data-stage is %q, want %q", stages, want)
	}
	contains(t, text.String(), `</title><script>&"\\x1b[2J\u202e\uffff`, `["]]><script>", "\"&amp;|"]`,
		`"${input.file}'><script>"`, `max length(["</text><script>"])`)
}

func TestOtherFormatsEscapeHostileNames(t *testing.T) {
	g := load(t, hostile)
	contains(t, g.Text(), `workflow </title><script>&"\\x1b[2J\u202e\uffff`+"\n")
	contains(t, g.DOT(), `digraph "</title><script>&amp;\"\\\\x1b[2J\\u202e\\uffff" {`, `\"\\\"&amp;amp;|\"]"`)
	contains(t, g.Mermaid(), `["#95;both#95; (parallel)"]`,
		`|"rejected, max length(#91;#34;#60;/text#62;#60;script#62;#34;#93;)"|`)
}
