package claude

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/flow/flow/sdk"
)

// handle takes one line of the CLI's output.
func (c *call) handle(line []byte) error {
	switch h := readHeader(line); h.kind() {
	case "control_response":
		return sdk.Dispatch(c.onResponse, line)
	case "control_request":
		return sdk.Dispatch(c.onHook, line)
	case "init":
		return sdk.Dispatch(c.onInit, line)
	case "assistant":
		return sdk.Dispatch(c.onAssistant, line)
	case "user":
		return sdk.Dispatch(c.onUser, line)
	case "stream_event":
		return sdk.Dispatch(c.onStream, line)
	case "status":
		return sdk.Dispatch(c.onStatus, line)
	case "permission_denied":
		return sdk.Dispatch(c.onDenial, line)
	case "api_retry":
		return sdk.Dispatch(c.onRetry, line)
	case "rate_limit_event":
		return sdk.Dispatch(c.faults.onRateLimit, line)
	case "informational":
		return sdk.Dispatch(c.onNotice, line)
	case "background_tasks_changed":
		return sdk.Dispatch(c.onTasks, line)
	case "compact_boundary":
		if h.Parent == "" {
			c.emit(sdk.Compaction{})
		}
	case "result":
		return sdk.Dispatch(c.onResult, line)
	case "session_state_changed":
		return sdk.Dispatch(c.onState, line)
	}
	return nil
}

func (c *call) onResponse(e responseEvent) {
	body, answered := e.Response.Body, e.Response.Error == ""
	switch e.Response.RequestID {
	case askSettings.RequestID:
		c.applied = body.Applied
		if err := c.profile.checkApplied(c.applied); answered && err != nil {
			c.fail(err)
		}
		if answered && c.wrapper != "" && body.Effective.Env.Prefix != c.wrapper {
			c.fail(fmt.Errorf("claude's managed settings set %s, so flow cannot confine its commands; "+
				"install bubblewrap and socat, with which claude confines them itself", prefixVariable))
		}
	case askForHooks.RequestID:
		if !answered {
			c.fail(fmt.Errorf("claude did not take flow's hooks: %s", e.Response.Error))
		}
	case askOpeningUsage.RequestID:
		if answered && !c.charged {
			c.conversation.rebase(body.Session.Totals)
		}
	case askRunningUsage.RequestID:
		c.chargeSoFar(body.Session.Totals)
		c.reportToolUses()
	case askClosingUsage.RequestID:
		if answered {
			c.charge(body.Session.Totals)
		}
		c.cli.Stop(nil)
	}
}

func (c *call) onInit(e initEvent) {
	c.turn, c.unreported = turn{delegated: c.subagentsRunning()}, true
	if !c.finished {
		c.answer = nil
	}
	if c.model != "" {
		return
	}
	c.model, c.conversation.ID = e.Model, e.SessionID
	c.emit(sdk.Conversation{State: c.conversation.state()})

	configuration := sdk.Configuration{
		Provider:    c.applied.Provider,
		Model:       e.Model,
		Effort:      c.applied.Effort,
		Permissions: e.PermissionMode,
		Tools:       e.Tools,
		Skills:      e.Skills,
		Subagents:   e.Agents,
	}
	for _, server := range e.MCPServers {
		configuration.MCPServers = append(configuration.MCPServers, server.Name)
	}
	c.emit(configuration)

	p := c.profile
	problems := []error{p.checkTools(e.Tools), p.checkMCPServers(e.MCPServers), checkSkillsLoaded(p.Skills, e.Skills)}
	for _, failed := range e.PluginErrors {
		problems = append(problems, fmt.Errorf("claude's plugin %s did not load: %s", failed.Plugin, failed.Message))
	}
	if err := errors.Join(problems...); err != nil {
		c.fail(err)
	}
}

func (c *call) onUser(e userEvent) {
	if e.IsEcho {
		if c.relay.Echo(textOf(e.Message.Content)) { // The next answer replaces what the agent has said without the message.
			c.turn.reports, c.report = nil, ""
		}
		return
	}
	if c.turn.onUser(e); e.Parent == "" {
		c.lastMessage = e.UUID
	}
	c.onToolResults(e)
}

func (c *call) onAssistant(e assistantEvent) {
	own := e.Parent == ""
	if own && e.Message.ID != c.turn.reply {
		c.reportToolUses() // The totals are late, and will hold this reply, which may be the answer.
	}
	if own {
		c.faults.last = e.Error
	}
	if e.Error != "" {
		return
	}
	if c.unreported = true; own {
		c.lastMessage = e.UUID
	}
	if model := e.Message.Model; own && model != "<synthetic>" && !sameModel(model, c.model) {
		c.emit(sdk.Warning{Message: fmt.Sprintf("the model %s answered in place of %s", model, c.model)})
		c.model = model
	}
	for _, b := range e.Message.Content {
		if own && b.Type == "tool_use" { // The tool runs even if its reply breaks off, or came without a stream.
			c.pulse.SetWorking(true)
		}
		switch {
		case b.Type == "tool_use" && b.Name != outputTool:
			c.uses[b.ID] = sdk.ToolUse{Tool: b.Name, Detail: detail(b.Input)}
			c.toolUses = append(c.toolUses, c.uses[b.ID])
			if e.Message.ID != c.turn.arriving.id { // no stream will tell of its end
				c.cli.Send(askRunningUsage)
			}
		case b.Type == "text" && own:
			c.emit(sdk.Text{Text: b.Text})
		}
		if own && !e.Aborted {
			c.turn.add(e.Message.ID, b)
		}
	}
}

// onDenial reports each refusal once, although results repeat them.
func (c *call) onDenial(e denialEvent) {
	if !c.refused[e.ID] {
		c.refused[e.ID] = true
		c.reportToolUses()
		c.emit(sdk.Refusal{Tool: e.Tool, Detail: c.uses[e.ID].Detail})
	}
}

func (c *call) onRetry(e retryEvent) {
	if failure := c.faults.onRetry(e); failure != nil {
		c.fail(failure)
		return
	}
	c.emit(sdk.Warning{Message: fmt.Sprintf("%s; retry %d of %d", e.cause(), e.Attempt, e.MaxRetries)})
}

func (c *call) onNotice(e noticeEvent) {
	if e.Level == "warning" {
		c.emit(sdk.Warning{Message: e.Content})
	}
}

func (c *call) onResult(e resultEvent) {
	// A resumed conversation first hears of commands that were stopped, without a word to the model.
	if e.Origin.Kind == "task-notification" && e.Turns == 0 && !e.IsError {
		return
	}
	c.conversation.Last = cmp.Or(c.lastMessage, c.conversation.Last)
	c.charge(e.Totals)
	for _, denial := range e.Denials {
		c.onDenial(denial)
	}
	if c.finished {
		return
	}
	switch answer, ok := c.turn.answer(e); {
	case ok && !c.subagentsRunning():
		c.take(answer, e)
	case ok && e.Subtype != overBudget:
		c.interim = true
	default:
		c.fail(c.faults.failure(e))
	}
}

// take keeps a turn's answer. The end of a command or a hook can wake the agent
// for a remark, which must not displace the report that it has already given.
func (c *call) take(answer sdk.Answer, result resultEvent) {
	if result.Origin.Kind != "" {
		answer.Text = sdk.JoinReports(c.report, answer.Text)
	}
	if c.answer = &answer; !c.turn.delegated {
		c.report = answer.Text
	}
}

// onState finishes the call when the CLI is idle. A result is not enough: a
// subagent's report starts another turn, even if it came during this one.
func (c *call) onState(e stateEvent) {
	switch {
	case e.State != "idle" || c.failure != nil || c.finished || c.subagentsRunning():
	case c.answer != nil && len(c.tasks) > 0 && !c.reminded:
		c.answer, c.report, c.interim, c.reminded = nil, "", false, true
		c.cli.Send(lastTurn)
	case c.answer != nil && !c.relay.StopIfHeard(): // A person's message starts another turn.
	case c.answer != nil && c.answer.Blank():
		c.fail(errors.New("claude ended its turn without an answer"))
	case c.answer != nil:
		c.finish()
	case c.interim:
		c.fail(errors.New("claude's subagents were stopped before it could answer"))
	}
}

func (c *call) onTasks(e tasksEvent) {
	c.tasks = e.Tasks
	c.turn.delegated = c.turn.delegated || c.subagentsRunning()
}

func (c *call) subagentsRunning() bool {
	return slices.ContainsFunc(c.tasks, func(t task) bool { return t.Type == "local_agent" || t.Type == "local_workflow" })
}
