package pi

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// handle takes one line of the CLI's output. It returns an error if it cannot read the line.
func (c *call) handle(line []byte) error {
	var header struct{ Type string }
	_ = json.Unmarshal(line, &header) // a program that wraps Pi may print lines of its own
	switch header.Type {
	case "response":
		return sdk.Dispatch(c.onResponse, line)
	case "extension_ui_request":
		return sdk.Dispatch(c.onUI, line)
	case "extension_error":
		return sdk.Dispatch(c.onExtensionError, line)
	case "turn_start":
		c.meter.asking = true
		c.pulse.SetWorking(false)
	case "message_start":
		return sdk.Dispatch(c.onMessageStart, line)
	case "message_update":
		return sdk.Dispatch(c.onUpdate, line)
	case "message_end":
		return sdk.Dispatch(c.onMessage, line)
	case "tool_execution_start":
		return sdk.Dispatch(c.onToolStart, line)
	case "tool_execution_end":
		return sdk.Dispatch(c.onToolEnd, line)
	case "auto_retry_start":
		return sdk.Dispatch(c.onRetry, line)
	case "compaction_start":
		c.meter.compacting = true
		c.pulse.SetWorking(true)
	case "compaction_end":
		return sdk.Dispatch(c.onCompaction, line)
	case "entry_appended":
		return sdk.Dispatch(c.onEntry, line)
	case "agent_settled":
		c.settled = c.prompted
	}
	return nil
}

func (c *call) warn(format string, args ...any) {
	c.emit(sdk.Warning{Message: fmt.Sprintf(format, args...)})
}

func (c *call) onResponse(e responseEvent) {
	c.responded = true
	switch {
	case e.Command == "steer": // A message that does not arrive goes into flow's next call.
	case !e.Success:
		c.fail(fault{}.failure(e.Error))
	case c.prompted && e.Data.Disposition == "handled":
		c.fail(errors.New("one of pi's extensions kept the prompt from the model"))
	}
}

func (c *call) onUI(e uiEvent) {
	switch e.Method {
	case "setStatus":
		switch e.StatusKey {
		case reportKey:
			c.fail(json.Unmarshal([]byte(e.StatusText), &c.report))
		case faultKey:
			c.fail(json.Unmarshal([]byte(e.StatusText), &c.turn.nextFault))
		}
	case "notify":
		c.notice = e.Message
		if e.NotifyType == "warning" || e.NotifyType == "error" {
			c.warn("%s", e.Message)
		}
	case "select", "confirm", "input", "editor":
		c.warn("nobody is there to answer an extension's question: %s", e.Title)
		c.cli.Send(input{Type: "extension_ui_response", ID: e.ID, Cancelled: true})
	}
}

// onExtensionError lets only the machine's own extensions fail without consequence.
func (c *call) onExtensionError(e extensionErrorEvent) {
	err := fmt.Errorf("pi's extension %s failed: %s", e.ExtensionPath, e.Error)
	within := func(path string) bool { return strings.HasPrefix(e.ExtensionPath, path) }
	if within(c.extension) || within("command:") || slices.ContainsFunc(c.profile.Extensions, within) {
		c.fail(err)
	} else {
		c.warn("%v", err)
	}
}

func (c *call) onMessage(e messageEvent) {
	switch m := e.Message; m.Role {
	case "user":
		if m.Content.count("image") < c.images {
			c.fail(errors.New("pi could not read an image, and left it out"))
		}
		c.images = 0
		if c.relay.Echo(m.Content.text()) { // The next answer replaces what the agent has said without the message.
			c.turn.reports, c.turn.output = nil, nil
		}
	case "toolResult":
		c.meter.charge(m.Usage) // a tool can ask a model too
	case "assistant":
		c.pulse.SetWorking(m.StopReason != "error") // Tools and extensions run until the next turn starts.
		c.fail(c.turn.onReply(m))
		c.meter.chargeReply(m, c.turn.fault)
		c.noteModel(m)
		if text := m.Content.text(); text != "" && m.StopReason != "error" {
			c.emit(sdk.Text{Text: text})
		}
	}
}

// noteModel warns, once in a row, of a model that a router or an extension has put in place of the chosen one.
func (c *call) noteModel(reply message) {
	model := reply.Provider + "/" + reply.Model
	// Providers add dates to a name, and drop prefixes.
	if served := reply.ResponseModel; !strings.Contains(served, reply.Model) && !strings.Contains(reply.Model, served) {
		model = reply.Provider + "/" + served
	}
	if model != c.report.fullModel() && model != c.answeredBy {
		c.warn("the model %s answered in place of %s", model, c.report.fullModel())
	}
	c.answeredBy = model
}

func (c *call) onToolStart(e toolEvent) {
	if e.ToolName != answerTool {
		c.tools[e.ToolCallID] = e
		c.emit(sdk.ToolUse{Tool: e.ToolName, Detail: e.detail()})
	}
}

func (c *call) onToolEnd(e toolEvent) {
	start, reported := c.tools[e.ToolCallID]
	delete(c.tools, e.ToolCallID)
	if e.Args = start.Args; reported {
		c.emit(sdk.ToolResult{
			ToolUse: sdk.ToolUse{Tool: e.ToolName, Detail: e.detail()},
			Output:  e.Result.Content.text(), Edit: e.edit(), Failed: e.IsError,
		})
	}
	withheld := c.profile.Tools != nil && slices.Contains(writingTools, e.ToolName) &&
		!slices.Contains(c.profile.Tools, e.ToolName)
	if e.IsError && (withheld || strings.HasPrefix(e.Result.Content.text(), refusalPrefix)) {
		c.emit(sdk.Refusal{Tool: e.ToolName, Detail: e.detail()})
	}
}

func (c *call) onRetry(e retryEvent) {
	if failure := c.turn.fault.failure(e.ErrorMessage); !worthRetrying(failure) {
		c.fail(failure)
	} else {
		c.warn("%s; retry %d of %d", e.ErrorMessage, e.Attempt, e.MaxAttempts)
	}
}

func (c *call) onCompaction(e compactionEvent) {
	c.meter.endCompaction(e.ErrorMessage != "")
	if e.Result != nil {
		c.meter.charge(e.Result.Usage)
		c.emit(sdk.Compaction{})
	} else if e.ErrorMessage != "" {
		c.warn("%s", e.ErrorMessage)
	}
}

// onEntry charges what Pi spends outside the conversation, as on keeping a cache warm.
func (c *call) onEntry(e entryEvent) {
	if e.Entry.Type == "usage" {
		c.meter.charge(e.Entry.Usage)
	}
}
