package workflow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/value"
)

var errRunIsText = errors.New(`expected a list of words, such as ["go", "test"]; shell text goes in script`)

// check evaluates an expression and holds the value to its attribute's rule.
func (s *Scope) check(e *Expr) (cty.Value, hcl.Diagnostics) {
	if e == nil {
		return cty.NullVal(cty.DynamicPseudoType), nil
	}
	v, diags := s.evaluate(e.syntax, e.refs)
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	if len(s.binding.Workflow.secrets) > 0 && v.ContainsMarked() {
		if !e.secret {
			return cty.NilVal, hcl.Diagnostics{misplacedSecret(e.syntax.Range(), e)}
		}
		v, _ = v.UnmarkDeep()
	}
	v, err := e.fit(v)
	if err != nil {
		return cty.NilVal, hcl.Diagnostics{e.invalid(err)}
	}
	return v, nil
}

func (e *Expr) fit(v cty.Value) (cty.Value, error) {
	if !v.IsWhollyKnown() {
		return cty.NilVal, errors.New("its value cannot be worked out")
	}
	fitted, err := e.want.Fit(v, value.AsAssignment)
	switch {
	case err != nil && e.name == "run" && v.Type() == cty.String:
		return cty.NilVal, errRunIsText
	case err != nil && e.want.IsText() && v.CanIterateElements():
		return cty.NilVal, fmt.Errorf("%w; join or jsonencode makes text of it", err)
	case err != nil:
		return cty.NilVal, err
	case fitted.IsNull() && e.required:
		return cty.NilVal, errors.New("it is null")
	case !fitted.IsNull() && e.check != nil:
		return fitted, e.check(fitted)
	}
	return fitted, nil
}

func (e *Expr) invalid(err error) *hcl.Diagnostic {
	return problem(e.syntax.Range(), "Invalid "+e.name, "%s.", capital(err.Error()))
}

// Invalid returns an [*Error] that blames an expression for a value that its user cannot take.
func (s *Scope) Invalid(e *Expr, err error) error {
	return s.binding.Workflow.source.errorOf(hcl.Diagnostics{e.invalid(err)})
}

// evaluateAs converts an expression's value. Null gives the zero value.
func evaluateAs[T any](s *Scope, e *Expr, convert func(cty.Value) (T, error)) (zero T, err error) {
	v, diags := s.check(e)
	if diags.HasErrors() || v.IsNull() {
		return zero, s.binding.Workflow.source.errorOf(diags)
	}
	converted, err := convert(v)
	if err != nil {
		return zero, s.Invalid(e, err)
	}
	return converted, nil
}

// Text evaluates a string attribute.
func (s *Scope) Text(e *Expr) (string, error) {
	return evaluateAs(s, e, func(v cty.Value) (string, error) { return value.Bytes(v), nil })
}

// Bool evaluates a condition.
func (s *Scope) Bool(e *Expr) (bool, error) {
	return evaluateAs(s, e, func(v cty.Value) (bool, error) { return v.True(), nil })
}

// Duration evaluates a timeout.
func (s *Scope) Duration(e *Expr) (time.Duration, error) {
	return evaluateAs(s, e, func(v cty.Value) (time.Duration, error) { return time.ParseDuration(v.AsString()) })
}

// number returns nil for null.
func (s *Scope) number(e *Expr) (*float64, error) {
	return evaluateAs(s, e, func(v cty.Value) (*float64, error) {
		number, _ := v.AsBigFloat().Float64()
		if math.IsInf(number, 0) {
			return nil, errors.New("the number is too large")
		}
		return &number, nil
	})
}

// JSON evaluates an attribute of any type.
func (s *Scope) JSON(e *Expr) (json.RawMessage, error) {
	encoded, err := evaluateAs(s, e, value.ToJSON)
	if encoded == nil && err == nil {
		return json.RawMessage("null"), nil
	}
	return encoded, err
}

// Texts evaluates a list of strings.
func (s *Scope) Texts(e *Expr) ([]string, error) {
	return evaluateAs(s, e, func(v cty.Value) ([]string, error) {
		var texts []string
		for i, item := range v.AsValueSlice() {
			if item.IsNull() {
				return nil, fmt.Errorf("element %d is null", i)
			}
			texts = append(texts, s.unpin(e, value.Bytes(item)))
		}
		return texts, nil
	})
}

// TextMap evaluates a map of strings, and leaves out the entries that are null.
func (s *Scope) TextMap(e *Expr) (map[string]string, error) {
	return evaluateAs(s, e, func(v cty.Value) (map[string]string, error) {
		texts := map[string]string{}
		for key, item := range v.AsValueMap() {
			if !item.IsNull() {
				texts[value.Restore(key)] = s.unpin(e, value.Bytes(item))
			}
		}
		return texts, nil
	})
}

// unpin gives a program the run's copy of a file that has changed since launch.
// Until then it gets the original, beside which it may look for other files.
func (s *Scope) unpin(e *Expr, word string) string {
	path, pinned := s.binding.Workflow.pinned[word]
	if snapshot := s.binding.library.snapshot; pinned && e.program && s.CopyDir != "" && snapshot.Changed(path) {
		return filepath.Join(s.CopyDir, snapshot.CopyName(path))
	}
	return word
}

// A Section is one named value of an agent's context, as text.
type Section struct{ Name, Text string }

// Sections evaluates a context, in the order in which it is written. A value
// that is no string becomes JSON.
func (s *Scope) Sections(e *Expr) ([]Section, error) {
	return evaluateAs(s, e, func(v cty.Value) ([]Section, error) {
		values := v.AsValueMap()
		var sections []Section
		for _, name := range slices.Concat(writtenKeys(e.syntax), slices.Sorted(maps.Keys(values))) {
			item, pending := values[name]
			if !pending {
				continue
			}
			delete(values, name)
			text, err := displayText(item)
			if err != nil {
				return nil, err
			}
			sections = append(sections, Section{Name: value.Restore(name), Text: text})
		}
		return sections, nil
	})
}

func writtenKeys(syntax hclsyntax.Expression) []string {
	pairs, _ := hcl.ExprMap(syntax)
	var keys []string
	for _, pair := range pairs {
		key, _ := pair.Key.Value(nil)
		if name, ok := asText(key); ok {
			keys = append(keys, name)
		}
	}
	return keys
}

func displayText(v cty.Value) (string, error) {
	if text, ok := asText(v); ok {
		return text, nil
	}
	encoded, err := value.ToJSON(v)
	if err != nil {
		return "", err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, encoded, "", "  ")
	return indented.String(), err
}
