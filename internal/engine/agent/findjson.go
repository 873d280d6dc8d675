package agent

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/lang/value"
)

// findJSON returns what a text gives as its JSON answer, or nil. Of several it
// takes the last that looks meant for the type, even a broken one: an earlier
// one that fits may be a draft that the model has taken back.
func findJSON(text string, t value.Type) json.RawMessage {
	if whole := []byte(strings.TrimSpace(text)); json.Valid(whole) {
		return whole
	}
	opens := func(bracket string) func(snippet) bool {
		return func(s snippet) bool { return strings.HasPrefix(s.text, bracket) }
	}
	snippets := bracketed(text)
	switch t.Kind {
	case value.Object:
		// Its keys tell an object from whatever else is in the text.
		if found := last(snippets, func(s snippet) bool { return namesField(s.text, t) }); found != nil {
			return found
		}
		return last(snippets, func(s snippet) bool { return s.alone })
	case value.List:
		return lastSetOff(snippets, opens("["))
	case value.Map:
		return lastSetOff(snippets, opens("{"))
	case value.Any:
		if found := lastSetOff(snippets, opens("")); found != nil {
			return found
		}
	}
	// Prose is full of numbers and quotations, so these count only in a fence.
	return lastFenced(text)
}

func namesField(text string, object value.Type) bool {
	return slices.ContainsFunc(object.FieldNames(), func(name string) bool {
		return strings.Contains(text, strconv.Quote(name))
	})
}

func last(snippets []snippet, wanted func(snippet) bool) json.RawMessage {
	for _, s := range slices.Backward(snippets) {
		if wanted(s) {
			return json.RawMessage(s.text)
		}
	}
	return nil
}

// lastSetOff is for types without keys to go by. An empty list in a sentence is
// far likelier to be []byte or a check box than a verdict that nothing was found.
func lastSetOff(snippets []snippet, shaped func(snippet) bool) json.RawMessage {
	if found := last(snippets, func(s snippet) bool { return shaped(s) && s.alone }); found != nil {
		return found
	}
	return last(snippets, func(s snippet) bool { return shaped(s) && s.apart && strings.Trim(s.text, "[]{} ") != "" })
}

func lastFenced(text string) (found json.RawMessage) {
	for i, part := range strings.Split(text, "```") {
		if content := []byte(strings.TrimSpace(strings.TrimPrefix(part, "json"))); i%2 == 1 && json.Valid(content) {
			found = content
		}
	}
	return found
}
