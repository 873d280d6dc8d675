package claude

import (
	"crypto/rand"
	"fmt"
	"os"

	"github.com/flow/flow/sdk"
)

// An input is one line for the CLI: a user's message, a control request, or the response to one of its own.
type input struct {
	Type string `json:"type"`

	UUID     string       `json:"uuid,omitempty"`            // The CLI echoes only a message that has one.
	Verbatim bool         `json:"client_composed,omitempty"` // "/" and "@" mean nothing
	Message  *userMessage `json:"message,omitempty"`

	RequestID string          `json:"request_id,omitempty"`
	Request   *controlRequest `json:"request,omitempty"`

	Response *hookResponse `json:"response,omitempty"`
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
	Detached      bool   `json:"detached,omitempty"`       // later input does not wait for the response

	Hooks map[string][]hookMatcher `json:"hooks,omitempty"` // by event
}

// The control requests, none of which reaches the model. The response to each repeats its id.
var (
	askModels       = control("models", controlRequest{Subtype: "initialize"})
	askSettings     = control("settings", controlRequest{Subtype: "get_settings"})
	askOpeningUsage = control("opening usage", controlRequest{Subtype: "get_usage", SkipBehaviors: true})
	askClosingUsage = control("closing usage", controlRequest{Subtype: "get_usage", SkipBehaviors: true})
	askRunningUsage = control("running usage", controlRequest{Subtype: "get_usage", SkipBehaviors: true, Detached: true})
	askInterrupt    = control("interrupt", controlRequest{Subtype: "interrupt"})
)

func control(id string, request controlRequest) input {
	return input{Type: "control_request", RequestID: id, Request: &request}
}

func say(blocks ...userBlock) input {
	return input{Type: "user", Message: &userMessage{Role: "user", Content: blocks}}
}

func textBlock(text string) userBlock { return userBlock{Type: "text", Text: text} }

func sayVerbatim(blocks ...userBlock) input {
	var id [16]byte
	_, _ = rand.Read(id[:])                         // which never fails
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // version 4
	message := say(blocks...)
	message.Verbatim, message.UUID = true, fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	return message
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
	return sayVerbatim(append(blocks, textBlock(request.Prompt))...), nil
}

// lastTurn is for an agent that has ended its turn with commands in the background.
// The CLI has promised to wake it when they end, so what it said may be only that it is waiting.
var lastTurn = say(userBlock{Type: "text", Text: "You have ended your turn with commands in the background. " +
	"Nothing will wake you when they end, and they will be stopped after your next answer. " +
	"If you need the result of one, wait for it now, in the foreground. Then give your whole final answer, " +
	"which replaces the last."})
