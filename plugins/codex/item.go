package codex

import (
	"cmp"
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
	Changes          []struct{ Path string }
	Server, Tool     string
	Error            struct{ Message string }
	Path, Query      string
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

// sandboxDenial is what the sandboxes of Linux and macOS make a program say.
var sandboxDenial = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)read-only file system|operation not permitted`)
})

func (it item) denied(access sdk.Access) bool {
	return it.Status == "declined" || strings.Contains(it.Error.Message, "requires approval") ||
		it.Status == "failed" && access != sdk.Full && sandboxDenial().MatchString(it.AggregatedOutput)
}
