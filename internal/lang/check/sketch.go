package check

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/value"
)

// A Sketch is a workflow that may be full of mistakes, with the means to ask what the checks know of it.
// It is for an editor, and for one goroutine.
type Sketch struct {
	*eval.Workflow
	checker        *checker
	subflowsLoaded bool
}

// NewSketch takes a workflow that has not been checked.
func NewSketch(w *eval.Workflow) *Sketch {
	c := newChecker(w)
	for _, e := range w.Exprs {
		c.checkReferences(e) // Inference keeps away from the references that this refuses.
	}
	c.checkLocals()
	return &Sketch{Workflow: w, checker: c}
}

// Infer returns the type that an expression would have in the place of an attribute, whose own syntax
// is not used. It returns false if the expression is not valid, or reads something that it cannot read there.
func (s *Sketch) Infer(expression string, in config.Expr) (value.Type, bool) {
	syntax, diags := config.Source{Name: "a question", Text: []byte(expression)}.ParseExpression()
	if diags.HasErrors() {
		return value.AnyType, false
	}
	c, e := s.checker, &in
	e.Syntax, e.Refs, c.Diagnostics = syntax, syntax.Variables(), nil
	c.checkReferences(e)
	for _, ref := range e.Refs {
		delete(c.misread, ref.SourceRange()) // The next question has the same ranges.
	}
	if c.Diagnostics.HasErrors() {
		return value.AnyType, false
	}
	if !s.subflowsLoaded && slices.ContainsFunc(e.Refs, s.mayReadSubflow) {
		s.subflowsLoaded = true
		c.constants.LoadSubflows(&c.Problems)
	}
	return c.newInference(e).infer(syntax), true
}

// mayReadSubflow spares most questions the loading of subflows, which can take longer than all the rest.
func (s *Sketch) mayReadSubflow(ref hcl.Traversal) bool {
	name, _ := config.KeyAt(ref, 1)
	if stage := s.Stage(name); ref.RootName() == "stage" {
		return stage != nil && (stage.Subflow != nil || stage.ForEach != nil)
	}
	return len(ref) > 1 && ref.RootName() == "each" || ref.RootName() == "self"
}

// Text returns the value of an expression if that is a constant string.
func (s *Sketch) Text(syntax hclsyntax.Expression) (string, bool) {
	return s.checker.constants.TextOf(syntax)
}
