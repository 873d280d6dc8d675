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
		return `{"type":"string","enum":` + encode(t.Values) + `}`
	case List:
		return `{"type":"array","items":` + t.Element.schema() + `}`
	case Map:
		return `{"type":"object","additionalProperties":` + t.Element.schema() + `}`
	case Object:
		properties, required := []string{}, []string{}
		for _, field := range t.Fields {
			properties = append(properties, encode(field.Name)+":"+field.Type.schema())
			if !field.Optional {
				required = append(required, field.Name)
			}
		}
		return `{"type":"object","properties":{` + strings.Join(properties, ",") + `},"required":` +
			encode(required) + `,"additionalProperties":false}`
	}
	return `{"type":"` + string(t.Kind) + `"}`
}

func encode[T string | []string](v T) string {
	encoded, _ := json.Marshal(v) // Strings always encode.
	return string(encoded)
}
