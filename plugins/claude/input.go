package claude

import (
	"fmt"
	"os"

	"github.com/flow/flow/sdk"
)

// An input is one line for the CLI: a user's message or a control request.
type input struct {
	Type string `json:"type"`

	Verbatim bool         `json:"client_composed,omitempty"` // "/" and "@" mean nothing
	Message  *userMessage `json:"message,omitempty"`

	RequestID string          `json:"request_id,omitempty"`
	Request   *controlRequest `json:"request,omitempty"`
}

type userMessage struct {
	Role    string      `json:"role"`
	Content []userBlock `json:"content"`
}

type userBlock struct {
	Type   string       `json:"type"`
	Text   string       `json:"text,omitempty"`
	Source *imageSource `json:"source,omitempty"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

type controlRequest struct {
	Subtype       string `json:"subtype"`
	SkipBehaviors bool   `json:"skip_behaviors,omitempty"` // spares get_usage a scan of every transcript
}

// The control requests, none of which reaches the model. The response to each repeats its id.
var (
	askModels       = control("models", controlRequest{Subtype: "initialize"})
	askSettings     = control("settings", controlRequest{Subtype: "get_settings"})
	askOpeningUsage = control("opening usage", controlRequest{Subtype: "get_usage", SkipBehaviors: true})
	askClosingUsage = control("closing usage", controlRequest{Subtype: "get_usage", SkipBehaviors: true})
	askInterrupt    = control("interrupt", controlRequest{Subtype: "interrupt"})
)

func control(id string, request controlRequest) input {
	return input{Type: "control_request", RequestID: id, Request: &request}
}

func say(blocks ...userBlock) input {
	return input{Type: "user", Message: &userMessage{Role: "user", Content: blocks}}
}

func newPrompt(request sdk.Request) (input, error) {
	var blocks []userBlock
	for _, image := range request.Images {
		data, err := os.ReadFile(image.Path)
		if err != nil {
			return input{}, fmt.Errorf("attaching an image: %w", err)
		}
		source := imageSource{Type: "base64", MediaType: image.MediaType, Data: data}
		blocks = append(blocks, userBlock{Type: "image", Source: &source})
	}
	prompt := say(append(blocks, userBlock{Type: "text", Text: request.Prompt})...)
	prompt.Verbatim = true
	return prompt, nil
}
