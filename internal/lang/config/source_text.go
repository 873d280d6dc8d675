package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/flow/flow/internal/lang/value"
)

// SourceText shows one of the workflow's expressions without any input. Text or a
// number that follows from literals and locals alone is given as its value, and
// anything else as it is written.
func (w *Definition) SourceText(e *Expr) string {
	if v, err := convert.Convert(w.literalValue(e, map[string]cty.Value{}), cty.String); err == nil {
		if text, ok := value.AsText(v); ok {
			return text
		}
	}
	return w.Written(e)
}

// literalValue is unknown if the expression needs more than literals and locals. It calls no
// function, so it reads no file and no variable. The locals that it works out are kept in seen.
func (w *Definition) literalValue(e *Expr, seen map[string]cty.Value) cty.Value {
	locals := map[string]cty.Value{}
	for _, ref := range e.Refs {
		name, _ := KeyAt(ref, 1)
		if ref.RootName() != "local" || w.Locals[name] == nil {
			return cty.DynamicVal
		}
		if _, done := seen[name]; !done {
			seen[name] = w.literalValue(w.Locals[name], seen)
		}
		locals[name] = seen[name]
	}
	v, diags := e.Syntax.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"local": cty.ObjectVal(locals)}})
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	return v
}

// Written returns one of the workflow's expressions as it stands in the file, or "" for nil.
func (w *Definition) Written(e *Expr) string {
	if e == nil {
		return ""
	}
	return string(e.Range().SliceBytes(w.Source.Text))
}
