package value

import (
	"encoding/json"
	"strings"
)

// Schema returns the type as a JSON Schema, in the few keywords that every agent
// takes. An object's properties keep their order, since a model answers in it:
// reasons that an author puts before a verdict are written before the verdict.
func (t Type) Schema() json.RawMessage { return json.RawMessage(t.schema()) }

func (t Type) schema() string {
	switch t.Kind {
	case Any:
		return `{}`
	case Bool:
		return `{"type":"boolean"}`
	case Enum:
		return `{"type":"string","enum":` + jsonStrings(t.Values...) + `}`
	case List:
		return `{"type":"array","items":` + t.Element.schema() + `}`
	case Map:
		return `{"type":"object","additionalProperties":` + t.Element.schema() + `}`
	case Object:
		var properties, required []string
		for _, field := range t.Fields {
			properties = append(properties, jsonString(field.Name)+":"+field.Type.schema())
			if !field.Optional {
				required = append(required, field.Name)
			}
		}
		return `{"type":"object","properties":{` + strings.Join(properties, ",") + `},"required":` +
			jsonStrings(required...) + `,"additionalProperties":false}`
	}
	return `{"type":"` + string(t.Kind) + `"}`
}

func jsonString(s string) string {
	encoded, _ := json.Marshal(s) // a string always encodes
	return string(encoded)
}

func jsonStrings(values ...string) string {
	encoded := make([]string, len(values))
	for i, v := range values {
		encoded[i] = jsonString(v)
	}
	return "[" + strings.Join(encoded, ",") + "]"
}
