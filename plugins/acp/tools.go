package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// A tool is a tool call with all its updates so far.
type tool struct {
	toolCall
	use *sdk.ToolUse // It is set once that has been emitted.
}

// track adds an update to what is known of its tool call.
func (c *call) track(update toolCall) *tool {
	t := c.tools[update.ToolCallID]
	if t == nil {
		c.reply.finish()
		update.Name = cmp.Or(update.Name, c.driver.toolName(update), update.ToolKind, "tool")
		t = &tool{toolCall: update}
		c.tools[update.ToolCallID] = t
	}
	t.Title, t.Status = cmp.Or(update.Title, t.Title), cmp.Or(update.Status, t.Status)
	t.ToolKind = cmp.Or(update.ToolKind, t.ToolKind)
	if update.Locations != nil {
		t.Locations = update.Locations
	}
	if update.Content != nil {
		t.Content = update.Content
	}
	if update.RawInput != nil {
		t.RawInput = update.RawInput
	}
	t.RawOutput = update.RawOutput
	return t
}

func (c *call) onTool(update toolCall) {
	isOver := update.Status == "completed" || update.Status == "failed"
	if c.tools[update.ToolCallID] == nil && (isOver && update.Title == "" || len(c.due) > 0) {
		return // It is the end of one that was not run.
	}
	t := c.track(update)
	switch {
	case isOver && len(c.due) > 0 && t.use == nil:
	case isOver:
		c.announce(t)
		c.emit(t.result())
	case t.Status == "in_progress": // Until then its arguments may be incomplete.
		c.announce(t)
	}
	if isOver {
		delete(c.tools, t.ToolCallID)
	}
	c.pulse.SetWorking(c.working())
}

// working says whether a tool is running.
func (c *call) working() bool { return c.running(func(*tool) bool { return true }) }

func (c *call) running(matches func(*tool) bool) bool {
	for _, t := range c.tools {
		if t.use != nil && matches(t) {
			return true
		}
	}
	return false
}

func (c *call) announce(t *tool) {
	if t.use == nil {
		t.use = &sdk.ToolUse{Tool: t.Name, Detail: t.detail()}
		c.emit(*t.use)
	}
}

// detail returns the command or the path.
func (t *tool) detail() string {
	var input struct{ Command string }
	_ = json.Unmarshal(t.RawInput, &input)
	if input.Command == "" && len(t.Locations) > 0 && t.ToolKind != "execute" && t.ToolKind != "search" {
		return t.Locations[0].Path
	}
	return cmp.Or(input.Command, t.Title)
}

func (t *tool) result() sdk.ToolResult {
	var (
		contents []toolContent
		input    struct{ Content string }
		output   struct{ Metadata struct{ Exit int } } // A command that fails has still "completed".
	)
	_ = json.Unmarshal(t.Content, &contents) // Each of these may be missing, or have another shape.
	_ = json.Unmarshal(t.RawInput, &input)
	_ = json.Unmarshal(t.RawOutput, &output)
	result := sdk.ToolResult{ToolUse: *t.use, Failed: t.Status == "failed" || output.Metadata.Exit != 0}
	for _, content := range contents {
		if result.Output += content.Content.Text; content.Type == "diff" && !result.Failed {
			result.Edit += editOf(content.OldText, content.NewText)
		}
	}
	if result.Edit == "" && t.ToolKind == "edit" && !result.Failed {
		result.Edit = sdk.MarkLines('+', input.Content)
	}
	return result
}

// editOf returns one hunk, which reaches from the first line that differs to the last.
func editOf(before, after string) string {
	if before == "" {
		return sdk.MarkLines('+', after)
	}
	removed, added := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	line := 1
	for len(removed) > 0 && len(added) > 0 && removed[0] == added[0] {
		removed, added, line = removed[1:], added[1:], line+1
	}
	for len(removed) > 0 && len(added) > 0 && removed[len(removed)-1] == added[len(added)-1] {
		removed, added = removed[:len(removed)-1], added[:len(added)-1]
	}
	return fmt.Sprintf("@@ -%d,%d +%d,%d @@\n", line, len(removed), line, len(added)) +
		sdk.MarkLines('-', strings.Join(removed, "")) + sdk.MarkLines('+', strings.Join(added, ""))
}
