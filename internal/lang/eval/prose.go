package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/value"
)

// Prose is a text for a person, in the passages that it was put together from.
type Prose []Passage

// A Passage is Markdown if the workflow's author or an agent wrote it. Any other, such as a program's output, must be
// shown as it is.
type Passage struct {
	Text     string
	Markdown bool
}

// String returns the whole text.
func (p Prose) String() string {
	var text strings.Builder
	for _, passage := range p {
		text.WriteString(passage.Text)
	}
	return text.String()
}

// Prose is [Scope.Text] for a question or a presented result.
func (s *Scope) Prose(e *config.Expr) (Prose, error) {
	whole, err := s.Text(e)
	if err != nil || whole == "" {
		return nil, err
	}
	// The parts can differ from the whole, as when a file that one of them reads has just changed.
	if parts := s.passages(e.Syntax); parts.String() == whole {
		return parts, nil
	}
	return Prose{{Text: whole}}, nil
}

func (s *Scope) passages(syntax hclsyntax.Expression) (prose Prose) {
	switch n := syntax.(type) {
	case *hclsyntax.ParenthesesExpr:
		return s.passages(n.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return s.passages(n.Wrapped)
	case *hclsyntax.TemplateExpr:
		for _, part := range n.Parts {
			prose = append(prose, s.passages(part)...)
		}
		return prose
	case *hclsyntax.ConditionalExpr:
		if s.textOfPart(n.Condition) == "true" {
			return s.passages(n.TrueResult)
		}
		return s.passages(n.FalseResult)
	}
	_, isLiteral := syntax.(*hclsyntax.LiteralValueExpr)
	refs := syntax.Variables()
	isAnswer := len(refs) > 0 && !slices.ContainsFunc(refs, func(ref hcl.Traversal) bool { return !s.isAnswer(ref) })
	return Prose{{Text: s.textOfPart(syntax), Markdown: isLiteral || isAnswer}}
}

// textOfPart evaluates a part of an expression whose whole has a value.
func (s *Scope) textOfPart(syntax hclsyntax.Expression) string {
	v, diags := s.evaluate(syntax, syntax.Variables())
	if diags.HasErrors() || v.ContainsMarked() {
		return ""
	}
	v, _ = convert.Convert(v, cty.String) // what does not convert is no text below
	text, _ := value.AsText(v)
	return text
}

// isAnswer says whether a reference leads into the text or the output of an agent.
func (s *Scope) isAnswer(ref hcl.Traversal) bool {
	name, _ := config.KeyAt(ref, 1)
	stage := s.binding.Workflow.Stage(name)
	if ref.RootName() != "stage" || stage == nil || stage.Agent == nil {
		return false
	}
	field, _ := config.KeyAt(ref, 2)
	if stage.ForEach != nil {
		field, _ = config.KeyAt(ref, 3)
	}
	return field == "text" || field == "output"
}
