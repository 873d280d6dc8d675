package value

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/suggest"
)

// ParseType reads a type from text, as plugins declare their options.
func ParseType(text string) (Type, error) {
	expr, diags := hclsyntax.ParseExpression([]byte(text), "type", hcl.InitialPos)
	if diags.HasErrors() {
		return Type{}, diags
	}
	t, diags := DecodeType(expr)
	if diags.HasErrors() {
		return Type{}, diags
	}
	return t, nil
}

// DecodeType reads a type expression. A faulty part becomes [Any].
func DecodeType(expr hcl.Expression) (Type, hcl.Diagnostics) {
	var d typeDecoder
	t := d.decode(expr)
	return t, d.diags
}

type typeDecoder struct{ diags hcl.Diagnostics }

func (d *typeDecoder) fail(at hcl.Range, format string, args ...any) Type {
	d.diags = append(d.diags, &hcl.Diagnostic{
		Severity: hcl.DiagError,
		Summary:  "Invalid type",
		Detail:   fmt.Sprintf(format, args...),
		Subject:  &at,
	})
	return Type{Kind: Any}
}

func (d *typeDecoder) unknown(at hcl.Range, name string) Type {
	return d.fail(at, "There is no type %q.%s", name, suggest.Hint(name, Kinds))
}

func (d *typeDecoder) decode(expr hcl.Expression) Type {
	switch kind := Kind(hcl.ExprAsKeyword(expr)); kind {
	case String, Number, Bool, Any:
		return Type{Kind: kind}
	case List, Map, Object, Enum:
		return d.fail(expr.Range(), `%s needs arguments, as in list(string), map(number), `+
			`object({ name = string }) or enum("a", "b").`, kind)
	case "":
	default:
		return d.unknown(expr.Range(), string(kind))
	}

	call, diags := hcl.ExprCall(expr)
	if diags.HasErrors() {
		return d.fail(expr.Range(), "A type is written without quotes, such as string, list(number) "+
			"or object({ name = string }).")
	}
	switch kind := Kind(call.Name); {
	case kind == Enum:
		return d.enum(call)
	case kind == "optional":
		return d.fail(call.NameRange, "Only an attribute of an object can be optional.")
	case kind != List && kind != Map && kind != Object:
		return d.unknown(call.NameRange, call.Name)
	case len(call.Arguments) != 1:
		return d.fail(call.ArgsRange, "%s takes one argument.", kind)
	case kind == Object:
		return d.object(call.Arguments[0])
	default:
		return Type{Kind: kind, Element: new(d.decode(call.Arguments[0]))}
	}
}

func (d *typeDecoder) enum(call *hcl.StaticCall) Type {
	t := Type{Kind: Enum}
	for _, arg := range call.Arguments {
		v, diags := arg.Value(nil)
		if diags.HasErrors() || v.IsNull() || v.Type() != cty.String {
			return d.fail(arg.Range(), `The values of an enum are quoted strings, as in enum("a", "b").`)
		}
		if slices.Contains(t.Values, v.AsString()) {
			return d.fail(arg.Range(), "The enum already has the value %q.", v.AsString())
		}
		t.Values = append(t.Values, v.AsString())
	}
	if len(t.Values) == 0 {
		return d.fail(call.ArgsRange, "An enum needs at least one value.")
	}
	return t
}

func (d *typeDecoder) object(expr hcl.Expression) Type {
	pairs, diags := hcl.ExprMap(expr)
	if diags.HasErrors() {
		return d.fail(expr.Range(), "object takes its attributes in braces, as in object({ name = string }).")
	}
	t := Type{Kind: Object}
	for _, pair := range pairs {
		key, diags := pair.Key.Value(nil)
		if diags.HasErrors() || key.IsNull() || key.Type() != cty.String {
			return d.fail(pair.Key.Range(), "The key of an object type is an attribute's name.")
		}
		if _, taken := t.Field(key.AsString()); taken {
			return d.fail(pair.Key.Range(), "The object already has the attribute %q.", key.AsString())
		}
		t.Fields = append(t.Fields, d.field(key.AsString(), pair.Value))
	}
	return t
}

func (d *typeDecoder) field(name string, expr hcl.Expression) Field {
	call, diags := hcl.ExprCall(expr)
	if diags.HasErrors() || call.Name != "optional" {
		return Field{Name: name, Type: d.decode(expr)}
	}
	if len(call.Arguments) == 0 || len(call.Arguments) > 2 {
		return Field{Name: name, Type: d.fail(call.ArgsRange, "optional takes a type, and then perhaps a default.")}
	}
	field := Field{Name: name, Type: d.decode(call.Arguments[0]), Optional: true}
	field.Default = field.Type.Null()
	if len(call.Arguments) == 2 {
		given, diags := call.Arguments[1].Value(nil)
		if d.diags = append(d.diags, diags...); diags.HasErrors() {
			return field
		}
		if fitted, err := field.Type.Fit(given, AsInput); err != nil {
			d.fail(call.Arguments[1].Range(), "The default does not fit %s: %s.", field.Type, err)
		} else {
			field.Default = fitted
		}
	}
	return field
}
