package standin

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// A strictSchema is a JSON Schema in the dialect of strict structured outputs.
type strictSchema struct {
	Type                 string
	Items                *strictSchema
	Properties           map[string]*strictSchema
	Required             []string
	AdditionalProperties json.RawMessage
	AnyOf                []*strictSchema
	Ref                  string                   `json:"$ref"`
	Defs                 map[string]*strictSchema `json:"$defs"`
}

func (s *strictSchema) checkRoot() error {
	if s.Type != "object" {
		return errors.New("the root of a schema must be an object")
	}
	return s.check(s)
}

func (s *strictSchema) check(root *strictSchema) error {
	switch {
	case s == nil, s.Type == "" && s.AnyOf == nil && s.resolve(root) == s:
		return errors.New("every schema must have a type")
	case s.Type == "array":
		return s.Items.check(root)
	case s.Type == "object" && string(s.AdditionalProperties) != "false":
		return errors.New("additionalProperties must be false")
	case !slices.Equal(slices.Sorted(maps.Keys(s.Properties)), slices.Sorted(slices.Values(s.Required))):
		return errors.New("every property must be required")
	}
	parts := slices.Concat(s.AnyOf, slices.Collect(maps.Values(s.Properties)), slices.Collect(maps.Values(s.Defs)))
	for _, part := range parts {
		if err := part.check(root); err != nil {
			return err
		}
	}
	return nil
}

func (s *strictSchema) resolve(root *strictSchema) *strictSchema {
	return cmp.Or(root.Defs[strings.TrimPrefix(s.Ref, "#/$defs/")], s)
}

// choice returns the schema itself, or its alternative, of a type. It is nil if there is none.
func (s *strictSchema) choice(kind string, root *strictSchema) *strictSchema {
	if s = s.resolve(root); s.Type == kind {
		return s
	}
	for _, alternative := range s.AnyOf {
		if found := alternative.choice(kind, root); found != nil {
			return found
		}
	}
	return nil
}

// spell writes a plain value as a model would under the schema. What does not fit stays as it is.
func (s *strictSchema) spell(value json.RawMessage, root *strictSchema) json.RawMessage {
	var elements []json.RawMessage
	if list := s.choice("array", root); list != nil && json.Unmarshal(value, &elements) == nil && elements != nil {
		for i, element := range elements {
			elements[i] = list.Items.spell(element, root)
		}
		spelt, _ := json.Marshal(elements) // they came from JSON
		return spelt
	}
	var fields map[string]json.RawMessage
	if record := s.choice("object", root); record != nil && json.Unmarshal(value, &fields) == nil && fields != nil {
		return record.spellFields(fields, root).json()
	}
	return value
}

func (s *strictSchema) spellFields(fields map[string]json.RawMessage, root *strictSchema) object {
	if list := s.Properties["map_entries"]; list != nil && list.Items != nil && list.Items.Properties["value"] != nil {
		entries := []object{}
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			entries = append(entries, object{"key": key, "value": list.Items.Properties["value"].spell(fields[key], root)})
		}
		return object{"map_entries": entries}
	}
	spelt := object{}
	for name, property := range s.Properties {
		if slices.ContainsFunc(property.AnyOf, func(s *strictSchema) bool { return s.Type == "null" }) {
			spelt[name] = nil
		}
	}
	for name, field := range fields {
		spelt[name] = cmp.Or(s.Properties[name], &strictSchema{}).spell(field, root)
	}
	return spelt
}
