package workflow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/funcs"
	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/internal/lang/value"
)

// Given is a value for an input, not yet held to the input's type.
type Given struct {
	text  string
	value cty.Value // cty.NilVal for text
	err   error
}

// FromText is a value as it is typed on a command line: a string as it stands,
// and any other type as JSON or an HCL literal.
func FromText(text string) Given { return Given{text: text} }

// FromFile is [FromText] for the content of a file.
func FromFile(path string) Given {
	file, err := readFile(path, value.MaxBytes)
	if err != nil {
		return Given{err: fmt.Errorf("%w (write @@ for a value that starts with @)", err)}
	}
	return FromText(string(withoutBOM(file.Data)))
}

// FromJSON is a value in JSON.
func FromJSON(data json.RawMessage) Given {
	v, err := value.FromJSON(data)
	return Given{value: v, err: err}
}

func (g Given) as(t value.Type) (cty.Value, error) {
	v, err := g.value, g.err
	switch {
	case err != nil:
		return cty.NilVal, err
	case v != cty.NilVal:
	case t.Kind == value.String:
		v = value.Text(g.text)
	case t.Kind == value.Enum, t.Kind == value.Number && g.text != "null", t.Kind == value.Bool && g.text != "null":
		v = value.Text(strings.TrimSpace(g.text))
	default:
		if v, err = parseLiteral(g.text); err != nil && t.Kind == value.Any {
			v, err = value.Text(g.text), nil
		}
	}
	if err == nil {
		v, err = t.Fit(v, value.AsInput)
	}
	if err != nil {
		return cty.NilVal, fmt.Errorf("%w. Its type is %s; a valid form is %s", err, t, t.Example())
	}
	return v, nil
}

// JSON holds the value to a type, and encodes it.
func (g Given) JSON(t value.Type) (json.RawMessage, error) {
	v, err := g.as(t)
	if err != nil {
		return nil, err
	}
	return value.ToJSON(v)
}

func parseLiteral(text string) (cty.Value, error) {
	if v, err := value.FromJSON([]byte(text)); err == nil {
		return v, nil
	}
	syntax, diags := source{name: "value", text: cleanText([]byte(text))}.parseExpression()
	if !diags.HasErrors() {
		if v, diags := new(funcs.Meter).Evaluate(syntax, nil); !diags.HasErrors() {
			return v, nil
		}
	}
	return cty.NilVal, errors.New("it is neither JSON nor an HCL literal")
}

// ReadInputFile reads a JSON object, or HCL attributes, of values by name.
func ReadInputFile(path string) (map[string]Given, error) {
	file, err := readFile(path, value.MaxBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the input file: %w", err)
	}
	src := source{name: path, text: cleanText(file.Data)}
	if d := src.checkEncoding(); d != nil {
		return nil, src.errorOf(hcl.Diagnostics{d})
	}
	if strings.EqualFold(filepath.Ext(path), ".json") || bytes.HasPrefix(bytes.TrimSpace(src.text), []byte("{")) {
		return src.jsonInputs()
	}
	body, diags := src.parse()
	if diags.HasErrors() {
		return nil, src.errorOf(diags)
	}
	attributes, diags := body.JustAttributes()
	given := map[string]Given{}
	for name := range attributes {
		v, valueDiags := new(funcs.Meter).Evaluate(body.Attributes[name].Expr, nil)
		diags = append(diags, valueDiags...)
		given[name] = Given{value: v}
	}
	return given, src.errorOf(diags)
}

func (s source) jsonInputs() (map[string]Given, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(s.text, &fields); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line := 1 + bytes.Count(s.text[:max(0, syntax.Offset-1)], []byte("\n"))
			return nil, fmt.Errorf("%s:%d: not JSON: %w", s.name, line, err)
		}
		return nil, fmt.Errorf(`%s: the inputs are one JSON object, such as {"task": "..."}`, s.name)
	}
	given := map[string]Given{}
	for name, data := range fields {
		given[name] = FromJSON(data)
	}
	return given, nil
}

// bindInputs reports every unknown, missing and unfit input at once.
func (b *Binding) bindInputs(given map[string]Given) (diags hcl.Diagnostics) {
	w := b.Workflow
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if w.Input(name) == nil {
			diags = diags.Append(problem(hcl.Range{}, "Unknown input", "The workflow has no input %q.%s",
				name, suggest.Hint(name, w.names("input"))))
		}
	}
	for _, input := range w.Inputs {
		if b.deferred[input.Name] {
			continue
		}
		v, inputDiags := b.bindInput(input, given)
		if diags = append(diags, inputDiags...); !inputDiags.HasErrors() {
			b.inputs[input.Name] = v
		}
	}
	allBound := !diags.HasErrors()
	for _, input := range w.Inputs {
		if _, bound := b.inputs[input.Name]; bound {
			diags = append(diags, b.validate(input, allBound)...)
		}
	}
	return diags
}

func (b *Binding) bindInput(input *Input, given map[string]Given) (cty.Value, hcl.Diagnostics) {
	g, isGiven := given[input.Name]
	switch {
	case !isGiven && input.Default != nil:
		return b.launch.check(input.Default)
	case !isGiven:
		return cty.NilVal, hcl.Diagnostics{problem(input.at, "Missing input", "%s",
			strings.TrimSpace(fmt.Sprintf("Give it with --input %s=VALUE. %s", input.Name, input.Description)))}
	}
	v, err := g.as(input.Type)
	if err != nil {
		return cty.NilVal, hcl.Diagnostics{problem(input.at, "Invalid input", "%s: %s.", input.Name, err)}
	}
	return v, nil
}

func (b *Binding) validate(input *Input, allBound bool) (diags hcl.Diagnostics) {
	for _, v := range input.validations {
		if !b.launch.knows(v.condition) || !b.launch.knows(v.message) {
			continue
		}
		valid, conditionDiags := b.launch.check(v.condition)
		if conditionDiags.HasErrors() {
			if allBound { // otherwise it may have failed for want of another input
				diags = append(diags, conditionDiags...)
			}
		} else if valid.False() {
			message, err := b.launch.Text(v.message)
			diags = append(diags, diagnosticsOf(err)...)
			diags = diags.Append(problem(v.condition.syntax.Range(), "Invalid input", "%s: %s", input.Name, message))
		}
	}
	return diags
}
