package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Tool is something that a model can call. [NewTool] makes one.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Input       Schema `json:"inputSchema"`
	Hints       Hints  `json:"annotations"`
	// Meta has the flags that only some clients know.
	Meta map[string]bool `json:"_meta,omitempty"`

	call func(ctx context.Context, arguments json.RawMessage) ([]Content, error)
}

// Hints tell a client which tools it should ask a person about.
type Hints struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
	OpenWorld   bool `json:"openWorldHint"`
}

// A Schema is the JSON Schema of a tool's arguments, or of one of them.
type Schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Properties  map[string]Schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
}

// Object returns the schema of an object with these properties.
func Object(properties map[string]Schema, required ...string) Schema {
	return Schema{Type: "object", Properties: properties, Required: required}
}

// Content is one part of a tool's result: a text or a picture.
type Content struct {
	Type      string `json:"type"`
	Text      string `json:"text,omitempty"`
	Data      []byte `json:"data,omitempty"`
	MediaType string `json:"mimeType,omitempty"`
}

// Text returns text as content.
func Text(text string) Content { return Content{Type: "text", Text: text} }

// NewTool gives a described tool its work. Arguments that do not decode as an In are refused before that.
func NewTool[In any](tool Tool, work func(context.Context, In) ([]Content, error)) Tool {
	tool.call = func(ctx context.Context, arguments json.RawMessage) ([]Content, error) {
		var in In
		decoder := json.NewDecoder(bytes.NewReader(arguments))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&in); err != nil && arguments != nil {
			names := strings.Join(slices.Sorted(maps.Keys(tool.Input.Properties)), ", ")
			return nil, fmt.Errorf("the arguments do not fit (%w); %s takes %s", err, tool.Name, names)
		}
		return work(ctx, in)
	}
	return tool
}
