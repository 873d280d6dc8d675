package value

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Kind is the outermost part of a [Type].
type Kind string

// The kinds of type.
const (
	Any    Kind = "any"
	String Kind = "string"
	Number Kind = "number"
	Bool   Kind = "bool"
	Enum   Kind = "enum"
	List   Kind = "list"
	Map    Kind = "map"
	Object Kind = "object"
)

// Kinds lists all that a workflow can write.
var Kinds = []string{"string", "number", "bool", "any", "list", "map", "object", "enum"}

// A Type is a constraint as a workflow writes it. Unlike a cty.Type it has
// enums, defaults and the order of an object's fields.
type Type struct {
	Kind    Kind
	Values  []string // of an Enum
	Element *Type    // of a List or a Map
	Fields  []Field  // of an Object
}

// A Field is one attribute of an object.
type Field struct {
	Name     string
	Type     Type
	Optional bool
	Default  cty.Value // of an optional field; null if none is given

	Description string // of a field that the language itself provides
}

// Field returns an object's field by name.
func (t Type) Field(name string) (Field, bool) {
	for _, field := range t.Fields {
		if field.Name == name {
			return field, true
		}
	}
	return Field{}, false
}

// FieldNames returns the names of an object's fields, in order.
func (t Type) FieldNames() []string {
	names := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		names[i] = field.Name
	}
	return names
}

// IsText says whether the type's values are strings.
func (t Type) IsText() bool { return t.Kind == String || t.Kind == Enum }

// String returns the type as a workflow writes it, without defaults.
func (t Type) String() string {
	switch t.Kind {
	case Enum:
		return "enum(" + quoteAll(t.Values) + ")"
	case List, Map:
		return fmt.Sprintf("%s(%s)", t.Kind, t.Element)
	case Object:
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = field.Name + " = " + field.Type.String()
			if field.Optional {
				fields[i] = fmt.Sprintf("%s = optional(%s)", field.Name, field.Type)
			}
		}
		return "object({ " + strings.Join(fields, ", ") + " })"
	}
	return string(t.Kind)
}

// Example returns JSON that has the type.
func (t Type) Example() string {
	switch t.Kind {
	case Number:
		return "3"
	case Bool:
		return "true"
	case Enum:
		return strconv.Quote(t.Values[0])
	case List:
		return "[" + t.Element.Example() + "]"
	case Map:
		return `{"key": ` + t.Element.Example() + "}"
	case Object:
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = strconv.Quote(field.Name) + ": " + field.Type.Example()
		}
		return "{" + strings.Join(fields, ", ") + "}"
	}
	return `"text"`
}

// Null returns the type's null value.
func (t Type) Null() cty.Value { return cty.NullVal(t.ctyType()) }

func (t Type) ctyType() cty.Type {
	switch t.Kind {
	case String, Enum:
		return cty.String
	case Number:
		return cty.Number
	case Bool:
		return cty.Bool
	case List:
		return cty.List(t.Element.ctyType())
	case Map:
		return cty.Map(t.Element.ctyType())
	case Object:
		fields := map[string]cty.Type{}
		for _, field := range t.Fields {
			fields[field.Name] = field.Type.ctyType()
		}
		return cty.Object(fields)
	}
	return cty.DynamicPseudoType
}

func quoteAll(values []string) string {
	quoted := make([]string, len(values))
	for i, v := range values {
		quoted[i] = strconv.Quote(v)
	}
	return strings.Join(quoted, ", ")
}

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
