package codex

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/flow/flow/sdk"
)

// An item is one step of a turn. Its type says which fields are set.
type item struct {
	ID, Type, Status string

	Text, Phase      string
	Delivery         string // "async" for a message that the agent sends with a tool
	Command          string
	AggregatedOutput string
	Changes          []fileChange
	Result           json.RawMessage // its shape depends on the type
	Server, Tool     string
	Error            struct{ Message string }
	Path, Query      string
	Content          json.RawMessage // Its form depends on the type.
}

func (it item) userText() (text string) {
	var parts []struct{ Text string }
	_ = json.Unmarshal(it.Content, &parts) // A message that cannot be read counts as not heard.
	for _, part := range parts {
		text += part.Text + "\n"
	}
	return text
}

// A fileChange has hunks for a file that is updated, and the content of one that is added or deleted.
type fileChange struct {
	Path, Diff string
	Kind       struct{ Type string }
}

func (it item) toolUse() (use sdk.ToolUse, ok bool) {
	switch it.Type {
	case "commandExecution":
		return sdk.ToolUse{Tool: "shell", Detail: it.Command}, true
	case "fileChange":
		var paths []string
		for _, change := range it.Changes {
			paths = append(paths, change.Path)
		}
		return sdk.ToolUse{Tool: "apply_patch", Detail: strings.Join(paths, ", ")}, true
	case "mcpToolCall":
		return sdk.ToolUse{Tool: "mcp__" + it.Server + "__" + it.Tool}, true
	case "collabAgentToolCall", "imageGeneration", "imageView", "subAgentActivity", "webSearch":
		return sdk.ToolUse{Tool: cmp.Or(it.Tool, it.Type), Detail: cmp.Or(it.Path, it.Query)}, true
	default:
		return use, false
	}
}

// toolResult is for an item that has completed.
func (it item) toolResult() (result sdk.ToolResult, ok bool) {
	if result.ToolUse, ok = it.toolUse(); !ok {
		return result, false
	}
	result.Output = cmp.Or(it.AggregatedOutput, it.Error.Message)
	result.Failed = it.Status == "failed" || it.Status == "declined"
	var fromServer struct{ Content []struct{ Text string } }
	_ = json.Unmarshal(it.Result, &fromServer) // only an MCP server's result has this shape
	for _, block := range fromServer.Content {
		result.Output += block.Text + "\n"
	}
	for _, change := range it.Changes {
		if len(it.Changes) > 1 {
			result.Edit += "@@ " + change.Path + "\n"
		}
		switch change.Kind.Type {
		case "add":
			result.Edit += sdk.MarkLines('+', change.Diff)
		case "delete":
			result.Edit += sdk.MarkLines('-', change.Diff)
		default:
			result.Edit += strings.TrimSuffix(change.Diff, "\n") + "\n"
		}
	}
	if result.Failed {
		result.Edit = "" // it was only proposed
	}
	return result, true
}

// sandboxDenial is what the sandboxes of Linux and macOS make a program say.
var sandboxDenial = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)read-only file system|operation not permitted`)
})

func (it item) denied(access sdk.Access) bool {
	return it.Status == "declined" || strings.Contains(it.Error.Message, "requires approval") ||
		it.Status == "failed" && access != sdk.Full && sandboxDenial().MatchString(it.AggregatedOutput)
}
