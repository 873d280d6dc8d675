package acp

import (
	"encoding/json"
	"slices"
)

// This file has the part of version 1 of the protocol that flow uses.

const protocolVersion = 1

// authRequired is the code of the error by which an agent asks for a sign-in.
const authRequired = -32000

// An object is a JSON object on its way out.
type object map[string]any

type initializeResult struct {
	ProtocolVersion   int
	AgentInfo         struct{ Version string }
	AgentCapabilities struct {
		LoadSession         bool
		PromptCapabilities  struct{ Image bool }
		MCPCapabilities     struct{ HTTP bool }
		SessionCapabilities struct{ Resume *struct{} }
	}
}

// A session is the result of opening one.
type session struct {
	SessionID     string
	ConfigOptions []configOption
	// Models is how agents offered a choice before there were ConfigOptions.
	Models struct {
		CurrentModelID  string
		AvailableModels []struct{ ModelID string }
	}
}

type configOption struct {
	ID, Category string
	CurrentValue json.RawMessage // Only that of a list is a string.
	Options      []choice
}

// A choice is a value, or a group of them.
type choice struct {
	Value   string
	Options []choice
}

func (o configOption) current() (value string) {
	_ = json.Unmarshal(o.CurrentValue, &value)
	return value
}

func valuesOf(choices []choice) (values []string) {
	for _, c := range choices {
		if c.Value != "" {
			values = append(values, c.Value)
		}
		values = append(values, valuesOf(c.Options)...)
	}
	return values
}

// option returns the first option of a category, or the zero value.
func (s session) option(category string) configOption {
	if i := slices.IndexFunc(s.ConfigOptions, func(o configOption) bool { return o.Category == category }); i >= 0 {
		return s.ConfigOptions[i]
	}
	return configOption{}
}

type contentBlock struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	Data     []byte `json:"data,omitempty"`
	MimeType string `json:"mimeType,omitempty"`
}

type promptResult struct {
	StopReason string
	// Usage is not yet stable in the protocol, and agents differ in what they count.
	Usage *struct{ InputTokens, CachedReadTokens, OutputTokens, ThoughtTokens int64 }
}

// An update is a notification about a session. Its kind says which fields are set.
type update struct {
	Kind string `json:"sessionUpdate"`
	toolCall

	MessageID string
	Meta      struct{ Retry bool } `json:"_meta"`

	Used int64 // This is the size of the context, in tokens.
	Cost *struct {
		Amount   float64 // It covers the whole session.
		Currency string
	}
}

// text returns the text of a piece of a message or of a thought.
func (u update) text() string {
	var block struct{ Text string }
	_ = json.Unmarshal(u.Content, &block)
	return block.Text
}

// A toolCall has only the fields that have changed, unless it is the first with its id.
type toolCall struct {
	ToolCallID, Name, Title, Status string

	ToolKind  string `json:"kind"`
	Locations []struct{ Path string }
	Content   json.RawMessage // It is a list of [toolContent].
	RawInput  json.RawMessage
	RawOutput json.RawMessage
}

type toolContent struct {
	Type             string
	Content          struct{ Text string }
	OldText, NewText string
}

type permissionRequest struct {
	ToolCall toolCall
	Options  []struct{ OptionID, Kind string }
}
