package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/funcs"
	"github.com/flow/flow/internal/lang/value"
)

// Given is a value for an input, not yet held to the input's type.
type Given struct {
	text  string
	value cty.Value // It is cty.NilVal if text was given.
	err   error
}

// FromText is a value as it is typed on a command line: a string as it stands,
// and any other type as JSON or an HCL literal.
func FromText(text string) Given { return Given{text: text} }

// FromFile is [FromText] for the content of a file.
func FromFile(path string) Given {
	file, err := config.ReadFile(config.Disk, path, value.MaxBytes)
	if err != nil {
		return Given{err: fmt.Errorf("%w (write @@ for a value that starts with @)", err)}
	}
	return FromText(string(config.WithoutBOM(file.Data)))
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
	syntax, diags := config.NewSource("value", []byte(text)).ParseExpression()
	if !diags.HasErrors() {
		if v, diags := new(funcs.Meter).Evaluate(syntax, nil); !diags.HasErrors() {
			return v, nil
		}
	}
	return cty.NilVal, errors.New("it is neither JSON nor an HCL literal")
}

// ReadInputFile reads a JSON object, or HCL attributes, of values by name.
func ReadInputFile(path string) (map[string]Given, error) {
	file, err := config.ReadFile(config.Disk, path, value.MaxBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the input file: %w", err)
	}
	src := config.NewSource(path, file.Data)
	if d := src.CheckEncoding(); d != nil {
		return nil, src.ErrorOf(hcl.Diagnostics{d})
	}
	if strings.EqualFold(filepath.Ext(path), ".json") || bytes.HasPrefix(bytes.TrimSpace(src.Text), []byte("{")) {
		return jsonInputs(src)
	}
	body, diags := src.Parse()
	if diags.HasErrors() {
		return nil, src.ErrorOf(diags)
	}
	attributes, diags := body.JustAttributes()
	given := map[string]Given{}
	for name := range attributes {
		v, valueDiags := new(funcs.Meter).Evaluate(body.Attributes[name].Expr, nil)
		diags = append(diags, valueDiags...)
		given[name] = Given{value: v}
	}
	return given, src.ErrorOf(diags)
}

func jsonInputs(s config.Source) (map[string]Given, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(s.Text, &fields); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line := 1 + bytes.Count(s.Text[:max(0, syntax.Offset-1)], []byte("\n"))
			return nil, fmt.Errorf("%s:%d: not JSON: %w", s.Name, line, err)
		}
		return nil, fmt.Errorf(`%s: the inputs are one JSON object, such as {"task": "..."}`, s.Name)
	}
	return GivenOf(fields), nil
}

// GivenOf is [FromJSON] for each field of an object.
func GivenOf(fields map[string]json.RawMessage) map[string]Given {
	given := map[string]Given{}
	for name, data := range fields {
		given[name] = FromJSON(data)
	}
	return given
}
