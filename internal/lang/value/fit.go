package value

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// Strictness says what [Type.Fit] lets pass. cty's own conversion validates too little.
type Strictness int

const (
	// AsAnswer converts nothing, and refuses unknown keys and a null where a value is required.
	AsAnswer Strictness = iota
	// AsOutput is AsAnswer, except that unknown keys are dropped.
	AsOutput
	// AsInput converts between strings, numbers and bools and allows null, but refuses unknown keys.
	AsInput
	// AsAssignment is AsInput, except that unknown keys are dropped, as in Terraform.
	AsAssignment
)

func (s Strictness) converts() bool     { return s == AsInput || s == AsAssignment }
func (s Strictness) dropsUnknown() bool { return s == AsOutput || s == AsAssignment }

// Problems lists the places where a value does not fit a type.
type Problems []string

func (p Problems) Error() string { return strings.Join(p, "; ") }

const maxProblems = 20

// Fit returns v as a value of the type, with defaults filled in. Its error is [Problems].
func (t Type) Fit(v cty.Value, strictness Strictness) (cty.Value, error) {
	f := fitter{strictness: strictness}
	fitted := f.fit(t, v, "")
	if f.problems != nil {
		return cty.NilVal, f.problems
	}
	return fitted, nil
}

// FromJSON reads JSON as a value of the type.
func (t Type) FromJSON(data []byte, strictness Strictness) (cty.Value, error) {
	v, err := FromJSON(data)
	if err != nil {
		return cty.NilVal, fmt.Errorf("not JSON: %w", err)
	}
	return t.Fit(v, strictness)
}

type fitter struct {
	strictness Strictness
	problems   Problems
}

func (f *fitter) problem(path, message string) {
	if path != "" {
		message = strings.TrimPrefix(path, ".") + ": " + message
	}
	if len(f.problems) < maxProblems {
		f.problems = append(f.problems, Restore(message))
	}
}

func (f *fitter) fit(t Type, v cty.Value, path string) cty.Value {
	switch {
	case t.Kind == Any:
		return v
	case v.IsNull() && f.strictness.converts():
		return t.Null()
	case v.IsNull():
	case t.Kind == List && isSequence(v.Type()):
		return f.list(*t.Element, v, path)
	case t.Kind == Map && isMapping(v.Type()):
		return f.mapping(*t.Element, v, path)
	case t.Kind == Object && isMapping(v.Type()):
		return f.object(t, v.AsValueMap(), path)
	case t.Element == nil && t.Kind != Object:
		fitted, ok := f.primitive(t.ctyType(), v)
		if ok && (t.Kind != Enum || slices.Contains(t.Values, fitted.AsString())) {
			return fitted
		}
	}
	f.problem(path, fmt.Sprintf("expected %s, got %s", t.describe(), describe(v)))
	return t.Null()
}

func (f *fitter) primitive(want cty.Type, v cty.Value) (cty.Value, bool) {
	if v.Type() == want || !f.strictness.converts() {
		return v, v.Type() == want
	}
	if v.Type() == cty.String && want == cty.Number {
		number, err := ParseNumber(v.AsString())
		return number, err == nil
	}
	converted, err := convert.Convert(v, want)
	return converted, err == nil
}

// list returns a tuple when elements may differ in type, which a cty list forbids.
func (f *fitter) list(element Type, v cty.Value, path string) cty.Value {
	items := v.AsValueSlice()
	for i, item := range items {
		items[i] = f.fit(element, item, fmt.Sprintf("%s[%d]", path, i))
	}
	switch {
	case element.ctyType().HasDynamicTypes():
		return cty.TupleVal(items)
	case len(items) == 0:
		return cty.ListValEmpty(element.ctyType())
	}
	return cty.ListVal(items)
}

func (f *fitter) mapping(element Type, v cty.Value, path string) cty.Value {
	entries := map[string]cty.Value{}
	for key, entry := range v.Elements() {
		entries[key.AsString()] = f.fit(element, entry, fmt.Sprintf("%s[%q]", path, Bytes(key)))
	}
	switch {
	case element.ctyType().HasDynamicTypes():
		return cty.ObjectVal(entries)
	case len(entries) == 0:
		return cty.MapValEmpty(element.ctyType())
	}
	return cty.MapVal(entries)
}

func (f *fitter) object(t Type, given map[string]cty.Value, path string) cty.Value {
	fields := map[string]cty.Value{}
	for _, field := range t.Fields {
		switch v, present := given[field.Name]; {
		case field.Optional && (!present || v.IsNull()):
			fields[field.Name] = field.Default
		case !present:
			f.problem(path+"."+field.Name, "missing; expected "+field.Type.describe())
			fields[field.Name] = field.Type.Null()
		default:
			fields[field.Name] = f.fit(field.Type, v, path+"."+field.Name)
		}
	}
	if !f.strictness.dropsUnknown() {
		for _, name := range slices.Sorted(maps.Keys(given)) {
			if _, known := fields[name]; !known {
				f.problem(path+"."+name, "unknown key; the keys are "+strings.Join(t.FieldNames(), ", "))
			}
		}
	}
	return cty.ObjectVal(fields)
}

func (t Type) describe() string {
	switch t.Kind {
	case Enum:
		return "one of " + quoteAll(t.Values)
	case Map, Object:
		return "an object"
	case Any:
		return "any value"
	}
	return "a " + string(t.Kind)
}

func describe(v cty.Value) string {
	switch t := v.Type(); {
	case v.IsNull():
		return "null"
	case t == cty.String && len(v.AsString()) <= 80:
		return fmt.Sprintf("the string %q", Bytes(v))
	case isSequence(t):
		return "a list"
	case isMapping(t):
		return "an object"
	default:
		return "a " + t.FriendlyName()
	}
}
