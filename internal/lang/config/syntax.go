package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/value"
)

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

// EachCall visits every function call in an expression.
func EachCall(syntax hclsyntax.Expression, visit func(*hclsyntax.FunctionCallExpr)) {
	_ = hclsyntax.VisitAll(syntax, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
			visit(call)
		}
		return nil
	})
}

// Calls says whether an expression calls any of the named functions.
func Calls(syntax hclsyntax.Expression, names ...string) (found bool) {
	EachCall(syntax, func(call *hclsyntax.FunctionCallExpr) { found = found || slices.Contains(names, call.Name) })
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
