package sdk

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// DecodeOptions reads [Settings.Options] into a struct, whose other fields keep their defaults.
// It refuses an option that the struct has no field for, which would otherwise do nothing.
func DecodeOptions[T any](options json.RawMessage, into *T) error {
	if len(options) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(options))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("invalid options: %w", err)
	}
	return nil
}
