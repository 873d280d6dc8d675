package check

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/value"
)

// someCollection is the kind of an inferred type that is a set, or may be either a list or a map.
const someCollection value.Kind = "collection"

func holding(kind value.Kind, element value.Type) value.Type {
	return value.Type{Kind: kind, Element: &element}
}

func isCompound(t value.Type) bool { return t.Element != nil || t.Kind == value.Object }

func isPrimitive(t value.Type) bool { return t.Kind != value.Any && !isCompound(t) }

// objectOf gives up on a large type, since locals that hold each other twice would make one of any size.
func objectOf(fields []value.Field) value.Type {
	const mostParts = 1000
	parts := 0
	var fits func(t value.Type) bool
	fits = func(t value.Type) bool {
		parts++
		return parts <= mostParts && (t.Element == nil || fits(*t.Element)) &&
			!slices.ContainsFunc(t.Fields, func(f value.Field) bool { return !fits(f.Type) })
	}
	if t := (value.Type{Kind: value.Object, Fields: fields}); fits(t) {
		return t
	}
	return value.AnyType
}

// elementOf is the type of what an index or a loop finds in a value.
func elementOf(t value.Type) value.Type {
	if t.Element != nil {
		return *t.Element
	}
	var types []value.Type
	for _, field := range t.Fields {
		types = append(types, field.Type)
	}
	return unifyAll(types)
}

func keyOf(t value.Type) value.Type {
	switch t.Kind {
	case value.List:
		return value.NumberType
	case value.Map, value.Object:
		return value.TextType
	}
	return value.AnyType
}

func unifyAll(types []value.Type) value.Type {
	if len(types) == 0 {
		return value.AnyType
	}
	all := types[0]
	for _, t := range types[1:] {
		all = unify(all, t)
	}
	return all
}

// unify returns a type for a value that has one of two. An object gets the fields of both,
// so that only a field which neither has is refused.
func unify(a, b value.Type) value.Type {
	switch {
	case a.Kind != b.Kind && a.IsText() && b.IsText():
		return value.TextType
	case a.Kind != b.Kind:
		return value.AnyType
	case a.Element != nil:
		return holding(a.Kind, unify(*a.Element, *b.Element))
	case a.Kind == value.Enum:
		a.Values = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Values, b.Values))))
	case a.Kind == value.Object:
		fields := slices.Clone(a.Fields)
		for _, field := range b.Fields {
			if i := slices.IndexFunc(fields, func(f value.Field) bool { return f.Name == field.Name }); i >= 0 {
				fields[i].Type = unify(fields[i].Type, field.Type)
			} else {
				fields = append(fields, field)
			}
		}
		return objectOf(fields)
	}
	return a
}

// misfit says why the values of one type cannot be converted to another. It is empty if some can.
func misfit(got, want value.Type) string {
	fits := func(word string) bool {
		_, err := want.Fit(cty.StringVal(word), value.AsAssignment)
		return err == nil
	}
	var possible bool
	switch {
	case got.Kind == value.Any || want.Kind == value.Any:
		return ""
	case isCompound(got) && isCompound(want):
		if got.Kind == someCollection || (got.Kind == value.List) == (want.Kind == value.List) {
			return misfitWithin(got, want)
		}
	case isCompound(got) || isCompound(want):
	case got.Kind == value.Enum:
		possible = slices.ContainsFunc(got.Values, fits)
	default:
		possible = got.IsText() || want.IsText() || got.Kind == want.Kind
	}
	if possible {
		return ""
	}
	text := fmt.Sprintf("expected %s, got %s", describeType(want), describeType(got))
	if want.IsText() && isCompound(got) {
		text += "; use join or jsonencode to turn it into text"
	}
	return text
}

func misfitWithin(got, want value.Type) string {
	if got.Element != nil && want.Element != nil {
		if why := misfit(*got.Element, *want.Element); why != "" {
			return "in each element: " + why
		}
	}
	for _, field := range got.Fields {
		if why := misfit(field.Type, partOf(want, field.Name)); why != "" {
			return "in " + field.Name + ": " + why
		}
	}
	for _, field := range want.Fields {
		if _, given := got.Field(field.Name); got.Kind == value.Object && !given && !field.Optional {
			return fmt.Sprintf("the field %q is missing", field.Name)
		}
	}
	return ""
}

// partOf returns the type that a map or an object wants under a key.
func partOf(t value.Type, key string) value.Type {
	if field, found := t.Field(key); found {
		return field.Type
	} else if t.Kind == value.Map {
		return *t.Element
	}
	return value.AnyType
}

func describeType(t value.Type) string {
	switch t.Kind {
	case value.Enum:
		return "an " + t.String()
	case value.Object:
		return "an object"
	}
	return "a " + string(t.Kind)
}
