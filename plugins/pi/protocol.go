package pi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/flow/flow/sdk"
)

// An input is one line for the CLI: a prompt, a message that steers, or the reply to a dialog.
type input struct {
	Type      string  `json:"type"`
	ID        string  `json:"id,omitempty"`
	Message   string  `json:"message,omitempty"`
	Images    []image `json:"images,omitempty"`
	Cancelled bool    `json:"cancelled,omitempty"`
}

type image struct {
	Type     string `json:"type"`
	MIMEType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

func newPrompt(request sdk.Request) (input, error) {
	prompt := input{Type: "prompt", Message: request.Prompt}
	if readsAsCommand(request.Prompt) {
		prompt.Message = " " + request.Prompt // which the extension undoes
	}
	for _, file := range request.Images {
		data, err := os.ReadFile(file.Path)
		if err != nil {
			return input{}, fmt.Errorf("attaching an image: %w", err)
		}
		prompt.Images = append(prompt.Images, image{Type: "image", MIMEType: file.MediaType, Data: data})
	}
	return prompt, nil
}

// The events of the CLI, with only the fields that the plugin reads.
type (
	responseEvent struct {
		Command string
		Success bool
		Error   string
		Data    struct{ Disposition string }
	}
	uiEvent struct {
		ID, Method, Title     string
		StatusKey, StatusText string
		Message, NotifyType   string
	}
	extensionErrorEvent struct{ ExtensionPath, Error string }
	messageEvent        struct{ Message message }
	updateEvent         struct {
		AssistantMessageEvent struct {
			Type, Delta, Content string
			ContentIndex         int
		}
	}
	toolEvent struct {
		ToolCallID, ToolName string
		Args                 json.RawMessage
		IsError              bool
		Result               struct {
			Content content
			Details json.RawMessage // each tool has its own shape
		}
	}
	retryEvent struct {
		Attempt, MaxAttempts int
		ErrorMessage         string
	}
	compactionEvent struct {
		Result       *struct{ Usage usage }
		ErrorMessage string
	}
	entryEvent struct {
		Entry struct {
			Type  string
			Usage usage
		}
	}
)

type message struct {
	Role            string
	Content         content
	Provider, Model string
	ResponseModel   string // as the provider names it, if differently
	Usage           usage
	StopReason      string
	ErrorMessage    string
}

type usage struct {
	Input, Output, CacheRead, CacheWrite int64
	Cost                                 struct{ Total float64 }
}

type content []block

type block struct {
	Type, Text     string
	Name           string // of a tool
	Arguments      json.RawMessage
	ArgumentsError string
}

// UnmarshalJSON passes over the bare string that a system message has.
func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return nil
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func (c content) text() string {
	var texts []string
	for _, b := range c {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (c content) count(kind string) (n int) {
	for _, b := range c {
		if b.Type == kind {
			n++
		}
	}
	return n
}

func (e toolEvent) detail() string {
	var args struct{ Command, Pattern, Path string }
	_ = json.Unmarshal(e.Args, &args) // a tool's arguments can be anything
	return cmp.Or(args.Command, args.Pattern, args.Path)
}

// edit returns what a tool that has ended has written.
func (e toolEvent) edit() string {
	var written struct{ Content, Patch string }
	switch {
	case e.IsError:
	case e.ToolName == "write" && json.Unmarshal(e.Args, &written) == nil:
		return sdk.MarkLines('+', written.Content)
	case e.ToolName == "edit" && json.Unmarshal(e.Result.Details, &written) == nil:
		return written.Patch[strings.Index(written.Patch, "\n@@")+1:] // without the lines that name the file
	}
	return ""
}
