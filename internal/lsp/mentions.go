package lsp

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// A symbol is a thing that the workflow at a path declares. Without a name, it is the file at that path.
type symbol struct {
	kind       config.Referent
	name, path string
}

// These are the kinds of symbol that only expressions name.
const (
	aLocal config.Referent = "local"
	aFile  config.Referent = "file"
)

// A mention is a place where a symbol is named.
type mention struct {
	symbol
	at         hcl.Range      // It is the name alone, unless that is written with escapes.
	declaredBy *config.Schema // It is nil unless this is the declaration.
}

// A mentionFinder gathers the mentions of one file.
type mentionFinder struct {
	*file
	found []mention
}

// findMentions returns them in the order of the file.
func (f *file) findMentions() []mention {
	m := &mentionFinder{file: f}
	f.top().walk(func(p *place) {
		workflow := p.workflow()
		m.inLabel(p, workflow)
		for name, given := range p.body.Attributes {
			if p.schema.Type == "locals" {
				m.found = append(m.found, mention{symbol{aLocal, name, f.path}, given.NameRange, p.schema})
			}
			m.inNames(p, p.declared(name).Rule.Names, given.Expr)
			m.inPaths(given.Expr)
			if workflow != nil && p.declared(name).Rule.Type.Kind != config.TypeKind {
				m.inReferences(workflow, given.Expr)
			}
		}
	})
	slices.SortStableFunc(m.found, func(a, b mention) int { return a.at.Start.Byte - b.at.Start.Byte })
	return m.found
}

// add notes a name that is written somewhere in a range, beside a dot, brackets or quotes.
func (m *mentionFinder) add(s symbol, within hcl.Range, declaredBy *config.Schema) {
	if i := bytes.Index(within.SliceBytes(m.Text), []byte(s.name)); i >= 0 {
		within = m.Span(within.Start.Byte+i, within.Start.Byte+i+len(s.name))
	}
	if s.name != "" {
		m.found = append(m.found, mention{s, within, declaredBy})
	}
}

func (m *mentionFinder) inLabel(p *place, workflow *file) {
	switch {
	case p.label() == "":
	case p.schema.Naming == config.ByPath:
		written, offset := m.labelText(p.block)
		m.inStagePath(workflow, written, offset)
	case p.schema.IsStage():
		m.add(symbol{config.AStage, p.label(), m.path}, p.block.LabelRanges[0], p.schema)
	case p.outer.outer == nil && p.schema.Naming == config.Identified:
		m.add(symbol{config.Referent(p.schema.Type), p.label(), m.path}, p.block.LabelRanges[0], p.schema)
	}
}

func (m *mentionFinder) inStagePath(workflow *file, written string, offset int) {
	for _, step := range workflow.followPath(written) {
		start := offset + step.offset
		m.add(symbol{config.AStage, step.name, step.in.path}, m.Span(start, start+len(step.name)), nil)
	}
}

// inNames finds what the value of an attribute names, as its rule says.
func (m *mentionFinder) inNames(p *place, kind config.Referent, syntax hclsyntax.Expression) {
	switch kind {
	case config.AWorkflowFile:
		m.addPath(kind, syntax)
	case config.ADatum, config.AnInput:
		in := m.file
		if kind == config.AnInput {
			in = m.called(p)
		}
		pairs, _ := hcl.ExprMap(syntax)
		for _, pair := range pairs {
			if name, written := config.WrittenText(pair.Key); written && in != nil {
				m.add(symbol{kind, name, in.path}, pair.Key.Range(), nil)
			}
		}
	case config.AConversation: // If it is called as a stage is, it is that stage's.
		if name, written := config.WrittenText(syntax); written {
			m.add(symbol{config.AStage, name, m.path}, syntax.Range(), nil)
		}
	case config.AStage, config.AService, config.AProfile:
		config.Each(syntax, func(text *hclsyntax.TemplateExpr) {
			if name, written := config.WrittenText(text); written {
				m.add(symbol{kind, strings.TrimSpace(name), m.path}, text.Range(), nil)
			}
		})
	default:
	}
}

// inPaths finds the files that functions read, and those that are named as "${path.workflow}/NAME".
func (m *mentionFinder) inPaths(syntax hclsyntax.Expression) {
	config.Each(syntax, func(call *hclsyntax.FunctionCallExpr) {
		if eval.IsFileCall(call) {
			m.addPath(aFile, call.Args[0])
		}
	})
	config.Each(syntax, func(text *hclsyntax.TemplateExpr) {
		if len(text.Parts) > 1 && config.IsReferenceTo(text.Parts[0], "path") {
			m.addPath(aFile, text)
		}
	})
}

func (m *mentionFinder) addPath(kind config.Referent, syntax hclsyntax.Expression) {
	if path := m.pathIn(syntax); path != "" {
		m.found = append(m.found, mention{symbol: symbol{kind: kind, path: path}, at: syntax.Range()})
	}
}

func (m *mentionFinder) inReferences(workflow *file, syntax hclsyntax.Expression) {
	for _, ref := range syntax.Variables() {
		root := ref.RootName()
		name, named := config.KeyAt(ref, 1)
		switch _, isRoot := config.Roots[root]; {
		case !named || !isRoot:
		case m.kind == testFile && root == "run" && name == "corrections" && len(ref) > 2:
			m.inSummary(workflow, ref[2].SourceRange(), true)
		case root != "self" && config.FixedNames[root] == nil:
			m.add(symbol{config.Referent(root), name, workflow.path}, ref[1].SourceRange(), nil)
		}
	}
	if m.kind != testFile {
		return
	}
	config.Each(syntax, func(comparison *hclsyntax.BinaryOpExpr) {
		for _, sides := range [][2]hclsyntax.Expression{{comparison.LHS, comparison.RHS}, {comparison.RHS, comparison.LHS}} {
			if _, isLiteral := config.LiteralOf(sides[1]); isLiteral && config.IsReferenceTo(sides[0], "run") {
				if field, _ := config.KeyAt(sides[0].Variables()[0], 1); field == "stage" || field == "exceeded" {
					m.inSummary(workflow, sides[1].Range(), field == "exceeded")
				}
			}
		}
	})
}

// inSummary finds the stages in a string that a test holds against the run's summary: a stage's path, or an edge's
// name, which adds an outcome to such a path.
func (m *mentionFinder) inSummary(workflow *file, at hcl.Range, isEdge bool) {
	written := string(at.SliceBytes(m.Text))
	start, end := strings.IndexByte(written, '"')+1, strings.LastIndexByte(written, '"')
	if isEdge {
		end = strings.LastIndexByte(written, '.')
	}
	if 0 < start && start < end {
		m.inStagePath(workflow, written[start:end], at.Start.Byte+start)
	}
}

// mentionAtCursor prefers a name within a path to that path.
func (q *query) mentionAtCursor() (mention, bool) {
	for _, m := range slices.Backward(q.file.mentions()) {
		if touches(m.at, q.offset) {
			return m, true
		}
	}
	return mention{}, false
}

// declaration finds where a symbol with a name is declared.
func (p *project) declaration(s symbol) (*file, mention, bool) {
	if in := p.fileAt(s.path); in != nil {
		for _, m := range in.mentions() {
			if m.symbol == s && m.declaredBy != nil {
				return in, m, true
			}
		}
	}
	return nil, mention{}, false
}
