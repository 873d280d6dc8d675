package sdk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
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

// CheckEffort refuses an effort that is not among those that the tool knows.
func (s Settings) CheckEffort(known ...string) error {
	if s.Effort != "" && !slices.Contains(known, s.Effort) {
		return fmt.Errorf("the effort %q is not one of %s", s.Effort, strings.Join(known, ", "))
	}
	return nil
}
