package value

import (
	"github.com/zclconf/go-cty/cty"
)

// These are the types that the language itself uses most.
var (
	AnyType      = Type{Kind: Any}
	TextType     = Type{Kind: String}
	NumberType   = Type{Kind: Number}
	BoolType     = Type{Kind: Bool}
	TextListType = Type{Kind: List, Element: &TextType}
	TextMapType  = Type{Kind: Map, Element: &TextType}
)

// AsText returns the content of a value that is a known, unmarked string.
func AsText(v cty.Value) (string, bool) {
	if v.Type() != cty.String || v.IsMarked() || !v.IsKnown() || v.IsNull() {
		return "", false
	}
	return Bytes(v), true
}
