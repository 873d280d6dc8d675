package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/host/workflow/value"
	"github.com/flow/flow/sdk"
)

// checkAnswer returns an answer's JSON, with defaults filled in, or why it does not fit.
func checkAnswer(answer sdk.Answer, output value.Type, can sdk.Capabilities) (json.RawMessage, []string) {
	asked := askedType(output, can)
	given := answer.Output
	if len(given) == 0 {
		given = findJSON(answer.Text, asked)
		// In plain text a model may well leave the wrapper out.
		if asked.Kind != output.Kind && !resembles(given, asked) {
			asked, given = output, findJSON(answer.Text, output)
		}
	}
	if given == nil {
		return nil, []string{"the answer holds no JSON"}
	}
	fitted, err := asked.FromJSON(given, value.AsAnswer)
	var encoded json.RawMessage
	if err == nil {
		encoded, err = value.ToJSON(unwrap(fitted, asked.Kind != output.Kind))
	}
	if problems, ok := errors.AsType[value.Problems](err); ok {
		return nil, problems
	} else if err != nil {
		return nil, []string{err.Error()}
	}
	return encoded, nil
}

func unwrap(v cty.Value, wrapped bool) cty.Value {
	if wrapped {
		return v.GetAttr(wrapperField)
	}
	return v
}

// findJSON returns the JSON that a text gives as its answer, or nil. Of several it
// takes the last that looks meant for the type, fitting or not: an earlier one
// that fits may be a draft that the model has taken back.
func findJSON(text string, t value.Type) json.RawMessage {
	if whole := []byte(strings.TrimSpace(text)); json.Valid(whole) {
		return whole
	}
	candidates := embeddedJSON(text)
	if t.Element == nil && t.Kind != value.Object {
		// Prose is full of numbers and quotations, so these count only in a fence.
		candidates = append(candidates, fencedJSON(text)...)
	}
	for _, candidate := range slices.Backward(candidates) {
		if resembles(candidate, t) {
			return candidate
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	return candidates[len(candidates)-1]
}

func resembles(candidate json.RawMessage, t value.Type) bool {
	switch t.Kind {
	case value.Object:
		var fields map[string]json.RawMessage
		return json.Unmarshal(candidate, &fields) == nil &&
			slices.ContainsFunc(t.Fields, func(field value.Field) bool { return fields[field.Name] != nil })
	case value.Map:
		return bytes.HasPrefix(candidate, []byte("{"))
	case value.List:
		return bytes.HasPrefix(candidate, []byte("["))
	}
	return true
}

// embeddedJSON returns the outermost objects and arrays in a text.
func embeddedJSON(text string) []json.RawMessage {
	var found []json.RawMessage
	for {
		start := strings.IndexAny(text, "{[")
		if start < 0 {
			return found
		}
		var candidate json.RawMessage
		err := json.NewDecoder(strings.NewReader(text[start:])).Decode(&candidate)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			// What lies within broken JSON is a fragment of an answer, not one.
			text = text[start+max(1, int(syntax.Offset)-1):]
			continue
		} else if err != nil {
			return found
		}
		found = append(found, candidate)
		text = text[start+len(candidate):]
	}
}

func fencedJSON(text string) []json.RawMessage {
	var found []json.RawMessage
	for i, part := range strings.Split(text, "```") {
		if content := []byte(strings.TrimSpace(strings.TrimPrefix(part, "json"))); i%2 == 1 && json.Valid(content) {
			found = append(found, content)
		}
	}
	return found
}
