package claude

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/flow/flow/sdk"
)

// onToolResults reports the results of the tool calls that have been reported.
func (c *call) onToolResults(e userEvent) {
	var results []struct {
		ID      string          `json:"tool_use_id"`
		Content json.RawMessage `json:"content"`
		IsError bool            `json:"is_error"`
	}
	_ = json.Unmarshal(e.Message.Content, &results) // a reminder is plain text
	for _, r := range results {
		use, known := c.uses[r.ID]
		if !known {
			continue
		}
		result := sdk.ToolResult{ToolUse: use, Output: textOf(r.Content), Edit: editOf(e.ToolDetails), Failed: r.IsError}
		if len(c.toolUses) > 0 {
			c.toolUses = append(c.toolUses, result)
		} else {
			c.emit(result)
		}
	}
}

// textOf reads content that is either text or blocks.
func textOf(content json.RawMessage) (text string) {
	var blocks []block
	if json.Unmarshal(content, &text) == nil || json.Unmarshal(content, &blocks) != nil {
		return text
	}
	texts := make([]string, len(blocks))
	for i, b := range blocks {
		if texts[i] = b.Text; b.Type != "text" {
			texts[i] = "[" + b.Type + "]"
		}
	}
	return strings.Join(texts, "\n")
}

// editOf is empty unless the details are those of a tool that writes files.
func editOf(details json.RawMessage) string {
	var d struct {
		Type, Content   string
		StructuredPatch []struct {
			OldStart, OldLines, NewStart, NewLines int
			Lines                                  []string
		}
	}
	_ = json.Unmarshal(details, &d) // another tool may give these names to other types
	if d.Type == "create" {
		return sdk.MarkLines('+', d.Content)
	}
	var edit strings.Builder
	for _, hunk := range d.StructuredPatch {
		fmt.Fprintf(&edit, "@@ -%d,%d +%d,%d @@\n%s\n",
			hunk.OldStart, hunk.OldLines, hunk.NewStart, hunk.NewLines, strings.Join(hunk.Lines, "\n"))
	}
	return edit.String()
}
