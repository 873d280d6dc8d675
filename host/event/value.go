package event

import (
	"bytes"
	"encoding/json"
)

// A Value is one of a workflow's values. A small one is JSON in the record
// itself. A large one, and text that is not UTF-8, is {"$file": PATH}.
type Value struct {
	JSON json.RawMessage
	// File is relative to the run's folder. It holds JSON if it ends in .json, else text.
	File string
	// TooLarge is output past the limit of what an expression can read. Only the log has it.
	TooLarge bool
	// Parts is data that stages have appended to: its earlier value, and each addition. Only a summary has such a value.
	Parts []Value
}

type reference struct {
	File     string  `json:"$file,omitempty"`
	TooLarge bool    `json:"$too_large,omitempty"`
	Parts    []Value `json:"$parts,omitempty"`
}

func (r reference) isSet() bool { return r.File != "" || r.TooLarge || len(r.Parts) > 0 }

// LooksLikeReference says whether compact JSON must go in a file, however small, to be told from a reference.
func LooksLikeReference(data []byte) bool { return bytes.HasPrefix(data, []byte(`{"$`)) }

// MarshalJSON gives null for the zero Value.
func (v Value) MarshalJSON() ([]byte, error) {
	if r := (reference{v.File, v.TooLarge, v.Parts}); r.isSet() {
		var encoded bytes.Buffer
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false) // so that the parts read back as they are
		err := encoder.Encode(r)
		return bytes.TrimSpace(encoded.Bytes()), err
	}
	return v.JSON.MarshalJSON()
}

// UnmarshalJSON reads what MarshalJSON writes.
func (v *Value) UnmarshalJSON(data []byte) error {
	if LooksLikeReference(data) {
		var r reference // It goes on the heap, so only a reference may pay for it.
		if json.Unmarshal(data, &r) == nil && r.isSet() {
			*v = Value{File: r.File, TooLarge: r.TooLarge, Parts: r.Parts}
			return nil
		}
	}
	*v = Value{JSON: bytes.Clone(data)}
	return nil
}

// Text returns the value if it is a string in the record itself.
func (v Value) Text() (text string, ok bool) {
	ok = bytes.HasPrefix(v.JSON, []byte(`"`)) && json.Unmarshal(v.JSON, &text) == nil
	return text, ok
}
