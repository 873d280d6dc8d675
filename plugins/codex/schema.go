package codex

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// The API takes only strict schemas, in which every node has a type and every object
// has fixed keys, all required. So an optional field may be null instead, a map is an
// object that lists its entries under entriesKey, and any is a union of all of them.
const (
	entriesKey = "map_entries"
	anyRef     = `{"$ref":"#/$defs/any"}`
)

// A schema is a JSON Schema as flow writes them. The zero value takes anything.
type schema struct {
	kind    string
	enum    json.RawMessage
	element *schema // of a list or a map
	fields  []field // in the order in which the model should answer
}

type field struct {
	name     string
	optional bool
	*schema
}

// parseSchema returns nil for no text.
func parseSchema(text json.RawMessage) (*schema, error) {
	if len(text) == 0 || string(text) == "false" {
		return nil, nil
	}
	var node struct {
		Type                                          string
		Enum, Items, Properties, AdditionalProperties json.RawMessage
		Required                                      []string
	}
	if err := json.Unmarshal(text, &node); err != nil {
		return nil, fmt.Errorf("the schema of the answer: %w", err)
	}
	if node.Items == nil {
		node.Items = node.AdditionalProperties
	}
	element, err := parseSchema(node.Items)
	if err != nil {
		return nil, err
	}
	s := &schema{kind: node.Type, enum: node.Enum, element: element}
	properties, _ := members(node.Properties)
	for _, property := range properties {
		f := field{name: property.key, optional: !slices.Contains(node.Required, property.key)}
		if f.schema, err = parseSchema(property.value); err != nil {
			return nil, err
		}
		s.fields = append(s.fields, f)
	}
	return s, nil
}

// strictRoot returns the schema in the API's dialect.
func (s *schema) strictRoot() json.RawMessage {
	root := s.strict()
	if strings.Contains(root, anyRef) {
		union := `{"type":"string"},{"type":"number"},{"type":"boolean"},{"type":"null"},` +
			strictList(anyRef) + "," + strictMap(anyRef)
		root = strings.TrimSuffix(root, "}") + `,"$defs":{"any":{"anyOf":[` + union + `]}}}`
	}
	return json.RawMessage(root)
}

func (s *schema) strict() string {
	switch {
	case s == nil, s.kind == "":
		return anyRef
	case s.kind == "array":
		return strictList(s.element.strict())
	case s.kind == "object" && s.element != nil:
		return strictMap(s.element.strict())
	case s.kind == "object":
		var properties []member
		for _, f := range s.fields {
			property := f.strict()
			if f.optional {
				property = `{"anyOf":[` + property + `,{"type":"null"}]}`
			}
			properties = append(properties, member{f.name, []byte(property)})
		}
		return strictObject(properties...)
	case s.enum != nil:
		return fmt.Sprintf(`{"type":%q,"enum":%s}`, s.kind, s.enum)
	default:
		return fmt.Sprintf(`{"type":%q}`, s.kind)
	}
}

func strictList(element string) string { return `{"type":"array","items":` + element + `}` }

func strictMap(value string) string {
	entry := strictObject(member{"key", []byte(`{"type":"string"}`)}, member{"value", []byte(value)})
	return strictObject(member{entriesKey, []byte(strictList(entry))})
}

func strictObject(properties ...member) string {
	names := []string{}
	for _, property := range properties {
		names = append(names, property.key)
	}
	required, _ := json.Marshal(names) // text always encodes
	return fmt.Sprintf(`{"type":"object","properties":%s,"required":%s,"additionalProperties":false}`,
		joinMembers(properties), required)
}
