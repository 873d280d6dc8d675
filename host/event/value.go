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
}

type reference struct {
	File     string `json:"$file,omitempty"`
	TooLarge bool   `json:"$too_large,omitempty"`
}

// LooksLikeReference says whether compact JSON must go in a file, however small, to be told from a reference.
func LooksLikeReference(data []byte) bool { return bytes.HasPrefix(data, []byte(`{"$`)) }

// MarshalJSON gives null for the zero Value.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.File != "" || v.TooLarge {
		return json.Marshal(reference{v.File, v.TooLarge})
	}
	return v.JSON.MarshalJSON()
}

// UnmarshalJSON reads what MarshalJSON writes.
func (v *Value) UnmarshalJSON(data []byte) error {
	var r reference
	if LooksLikeReference(data) && json.Unmarshal(data, &r) == nil && r != (reference{}) {
		*v = Value{File: r.File, TooLarge: r.TooLarge}
	} else {
		*v = Value{JSON: bytes.Clone(data)}
	}
	return nil
}

// Text returns the value if it is a string in the record itself.
func (v Value) Text() (text string, ok bool) {
	ok = bytes.HasPrefix(v.JSON, []byte(`"`)) && json.Unmarshal(v.JSON, &text) == nil
	return text, ok
}
