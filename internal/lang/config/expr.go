package config

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/value"
)

// An Expr is the value of an attribute, not yet evaluated. A nil *Expr is an
// attribute that was left out, and evaluates to null.
type Expr struct {
	Name   string
	Syntax hclsyntax.Expression
	Refs   []hcl.Traversal
	Rule
	When      Phase
	NotNull   bool
	Stage     *Stage // It is what self means here, and is nil outside a stage.
	InProfile bool   // It is evaluated in each stage that uses its profile.
	PerItem   bool   // It is evaluated for each item of a for_each, and can read each.
	Constant  bool   // The checks have found that it has the same value in every run.
}

// NewExpr makes an expression that belongs to no block, such as a part of another.
func NewExpr(name string, syntax hclsyntax.Expression, rule Rule) *Expr {
	rule.Type.Kind = cmp.Or(rule.Type.Kind, value.Any)
	return &Expr{Name: name, Syntax: syntax, Refs: syntax.Variables(), Rule: rule}
}

// ExprOfReference makes an expression that is nothing but one reference.
func ExprOfReference(name string, ref hcl.Traversal) *Expr {
	return NewExpr(name, &hclsyntax.ScopeTraversalExpr{Traversal: ref, SrcRange: ref.SourceRange()}, anything)
}

// Range returns the expression's place in its file, which is empty for an attribute that was left out.
func (e *Expr) Range() hcl.Range {
	if e == nil {
		return hcl.Range{}
	}
	return e.Syntax.Range()
}

// FixedAtLaunch says whether the expression reads nothing of a run, and no item.
func (e *Expr) FixedAtLaunch() bool {
	readsRun := func(ref hcl.Traversal) bool { return Roots[ref.RootName()] > AtLaunch }
	return e == nil || !slices.ContainsFunc(e.Refs, readsRun)
}

// ReadsEach says whether the expression reads the item of a for_each.
func (e *Expr) ReadsEach() bool {
	return e != nil && slices.ContainsFunc(e.Refs, func(ref hcl.Traversal) bool { return ref.RootName() == "each" })
}

// Reads says whether the expression reads root.name.
func (e *Expr) Reads(root, name string) bool {
	return e != nil && slices.ContainsFunc(e.Refs, func(ref hcl.Traversal) bool {
		key, named := KeyAt(ref, 1)
		return ref.RootName() == root && named && key == name
	})
}

// Invalid blames the expression for a value that cannot be used.
func (e *Expr) Invalid(err error) *hcl.Diagnostic {
	return Problem(e.Range(), "Invalid "+e.Name, "%s.", Capital(err.Error()))
}

// KeyAt returns a reference's step as a name, whether it is written .name or ["name"].
func KeyAt(ref hcl.Traversal, i int) (string, bool) {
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

// Walk visits each node of an expression. It passes the nodes that lead to that one, which is the last of them.
func Walk(syntax hclsyntax.Expression, visit func([]hclsyntax.Node)) {
	_ = hclsyntax.Walk(syntax, &walker{visit: visit}) // A walker reports nothing.
}

type walker struct {
	nodes []hclsyntax.Node
	visit func([]hclsyntax.Node)
}

func (w *walker) Enter(node hclsyntax.Node) hcl.Diagnostics {
	w.nodes = append(w.nodes, node)
	w.visit(w.nodes)
	return nil
}

func (w *walker) Exit(hclsyntax.Node) hcl.Diagnostics {
	w.nodes = w.nodes[:len(w.nodes)-1]
	return nil
}

// Each visits every node of one type in an expression.
func Each[T hclsyntax.Node](syntax hclsyntax.Expression, visit func(T)) {
	_ = hclsyntax.VisitAll(syntax, func(node hclsyntax.Node) hcl.Diagnostics {
		if wanted, ok := node.(T); ok {
			visit(wanted)
		}
		return nil
	})
}

// Calls says whether an expression calls any of the named functions.
func Calls(syntax hclsyntax.Expression, names ...string) (found bool) {
	Each(syntax, func(call *hclsyntax.FunctionCallExpr) { found = found || slices.Contains(names, call.Name) })
	return found
}

// IsReferenceTo says whether an expression is one reference with this root.
func IsReferenceTo(syntax hclsyntax.Expression, root string) bool {
	ref, ok := syntax.(*hclsyntax.ScopeTraversalExpr)
	return ok && ref.Traversal.RootName() == root
}

// LiteralOf returns a string, number, bool or null that is written out.
func LiteralOf(syntax hclsyntax.Expression) (cty.Value, bool) {
	switch n := syntax.(type) {
	case *hclsyntax.LiteralValueExpr:
		return n.Val, true
	case *hclsyntax.ParenthesesExpr:
		return LiteralOf(n.Expression)
	case *hclsyntax.TemplateExpr:
		if n.IsStringLiteral() {
			v, diags := n.Value(nil)
			return v, !diags.HasErrors()
		}
	}
	return cty.NilVal, false
}

// WrittenText returns a string that needs no variable or function, such as the key of an object.
func WrittenText(syntax hcl.Expression) (string, bool) {
	v, _ := syntax.Value(nil)
	return value.AsText(v)
}

// WrittenKeys returns those keys of an object that are written out, in order.
func WrittenKeys(syntax hclsyntax.Expression) []string {
	pairs, _ := hcl.ExprMap(syntax)
	var keys []string
	for _, pair := range pairs {
		if name, ok := WrittenText(pair.Key); ok {
			keys = append(keys, name)
		}
	}
	return keys
}
