package funcs

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// ReplaceEquality fixes == and != in a syntax tree. In HCL a list never equals
// the tuple that [] makes, and "true" is silently not true; either would decide
// a gate wrongly. Here the first compares by content, and the second is an error.
func ReplaceEquality(root hclsyntax.Node) {
	replacements := map[*hclsyntax.Operation]*hclsyntax.Operation{
		hclsyntax.OpEqual:    comparison(true),
		hclsyntax.OpNotEqual: comparison(false),
	}
	_ = hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics {
		if binary, ok := node.(*hclsyntax.BinaryOpExpr); ok && replacements[binary.Op] != nil {
			binary.Op = replacements[binary.Op]
		}
		return nil
	})
}

func comparison(whenEqual bool) *hclsyntax.Operation {
	compare := func(args []cty.Value) (cty.Value, error) {
		a, b := args[0], args[1]
		if a.Type().IsPrimitiveType() && !a.Type().Equals(b.Type()) && !a.IsNull() && equal(asString(a), asString(b)) {
			return cty.NilVal, fmt.Errorf("a %s is compared with a %s that looks the same, "+
				"but different types are never equal; declare the type, or convert one",
				a.Type().FriendlyName(), b.Type().FriendlyName())
		}
		return cty.BoolVal(equal(a, b) == whenEqual), nil
	}
	return &hclsyntax.Operation{Impl: New(cty.Bool, compare, *nullable("a"), *nullable("b")), Type: cty.Bool}
}

// asString returns null for a value that is no string, number or bool.
func asString(v cty.Value) cty.Value {
	if text, err := convert.Convert(v, cty.String); err == nil {
		return text
	}
	return cty.NullVal(cty.String)
}

func equal(a, b cty.Value) bool {
	isList := func(v cty.Value) bool { return v.Type().IsListType() || v.Type().IsTupleType() }
	isMap := func(v cty.Value) bool { return v.Type().IsMapType() || v.Type().IsObjectType() }
	switch {
	case a.IsNull() || b.IsNull():
		return a.IsNull() && b.IsNull()
	case isList(a) && isList(b):
		return slices.EqualFunc(a.AsValueSlice(), b.AsValueSlice(), equal)
	case isMap(a) && isMap(b):
		return maps.EqualFunc(a.AsValueMap(), b.AsValueMap(), equal)
	case a.CanIterateElements() && b.CanIterateElements() && a.LengthInt() == 0:
		return b.LengthInt() == 0 && isMap(a) == isMap(b) // an empty set and []
	}
	return a.Equals(b).True()
}
