// Package plainjson writes JSON for files and terminals, where <, > and & need no escape.
package plainjson

import (
	"bytes"
	"encoding/json"
)

// Marshal returns one line, with no newline.
func Marshal[T any](v T) (json.RawMessage, error) {
	line, err := Document(v, "")
	return bytes.TrimSuffix(line, []byte("\n")), err
}

// Document ends in a newline. With no indent it is one line.
func Document[T any](v T, indent string) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(v)
	return out.Bytes(), err
}
