package config

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/value"
)

// An Expr is the value of an attribute, not yet evaluated. A nil *Expr is an
// attribute that was left out, and evaluates to null.
type Expr struct {
	Name   string
	Syntax hclsyntax.Expression
	Refs   []hcl.Traversal
	Rule
	When     Phase
	NotNull  bool
	Stage    *Stage // It is what self means here, and is nil outside a stage.
	PerItem  bool   // It is evaluated for each item of a for_each, and can read each.
	Constant bool   // The checks have found that it has the same value in every run.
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
