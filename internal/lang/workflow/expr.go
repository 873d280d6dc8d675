package workflow

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/value"
)

// An Expr is the value of an attribute, not yet evaluated. A nil *Expr is an
// attribute that was left out, and evaluates to null.
type Expr struct {
	name   string
	syntax hclsyntax.Expression
	refs   []hcl.Traversal
	// perItem is set if it is evaluated for each item of a for_each, and can read each.
	perItem bool
	// These two are set by the checks.
	constant bool
	inferred *value.Type
	rule
}

// A rule says what an attribute's expression may read and must give.
type rule struct {
	phase    phase
	want     value.Type
	required bool                  // it must be given, and not be null
	secret   bool                  // the value may hold a secret
	program  bool                  // the value goes to a program, so it may name a pinned file
	shell    bool                  // the value is shell text
	check    func(cty.Value) error // for a value of the wanted type that is not null
}

// A phase is when an expression is evaluated, which decides what it can read.
type phase int

const (
	atLoad   phase = iota // path
	atLaunch              // also input and local
	inRun                 // also data, stage and run
	inStage               // also self
)

// roots are the names with which a reference starts, and the first phase that has each.
var roots = map[string]phase{
	"path": atLoad, "input": atLaunch, "local": atLaunch, "data": inRun, "stage": inRun, "run": inRun, "service": inRun,
	"self": inStage, "each": inStage,
}

func newExpr(name string, syntax hclsyntax.Expression, r rule) *Expr {
	if r.want.Kind == "" {
		r.want = anyType
	}
	return &Expr{name: name, syntax: syntax, refs: syntax.Variables(), rule: r}
}

// fixedAtLaunch says whether the expression reads nothing of a run, and no item.
func (e *Expr) fixedAtLaunch() bool {
	readsRun := func(ref hcl.Traversal) bool { return roots[ref.RootName()] > atLaunch }
	return e == nil || !slices.ContainsFunc(e.refs, readsRun)
}

func (e *Expr) readsEach() bool {
	return e != nil && slices.ContainsFunc(e.refs, func(ref hcl.Traversal) bool { return ref.RootName() == "each" })
}

func (e *Expr) reads(root, name string) bool {
	return e != nil && slices.ContainsFunc(e.refs, func(ref hcl.Traversal) bool {
		key, named := keyAt(ref, 1)
		return ref.RootName() == root && named && key == name
	})
}

// keyAt returns a reference's step as a name, whether it is written .name or ["name"].
func keyAt(ref hcl.Traversal, i int) (string, bool) {
	if i >= len(ref) {
		return "", false
	}
	switch step := ref[i].(type) {
	case hcl.TraverseAttr:
		return step.Name, true
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String && !step.Key.IsNull() {
			return step.Key.AsString(), true
		}
	}
	return "", false
}

// eachCall visits every function call in an expression.
func eachCall(syntax hclsyntax.Expression, visit func(*hclsyntax.FunctionCallExpr)) {
	_ = hclsyntax.VisitAll(syntax, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
			visit(call)
		}
		return nil
	})
}

// calls says whether an expression calls any of the named functions.
func calls(syntax hclsyntax.Expression, names ...string) (found bool) {
	eachCall(syntax, func(call *hclsyntax.FunctionCallExpr) { found = found || slices.Contains(names, call.Name) })
	return found
}
