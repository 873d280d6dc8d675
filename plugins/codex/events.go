package codex

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/flow/flow/sdk"
)

// hear takes what the CLI says unasked. It refuses every request, since those are for a person.
func (c *call) hear(m sdk.RPCMessage) any {
	var err error
	switch m.Method {
	case "turn/started":
		err = sdk.Dispatch(c.onTurnStarted, m.Params)
	case "turn/completed":
		err = sdk.Dispatch(c.onTurnCompleted, m.Params)
	case "item/started":
		err = sdk.Dispatch(c.onItemStarted, m.Params)
	case "item/completed":
		err = sdk.Dispatch(c.onItemCompleted, m.Params)
	case "thread/tokenUsage/updated":
		err = sdk.Dispatch(c.onUsage, m.Params)
	case "error":
		err = sdk.Dispatch(c.onError, m.Params)
	case "account/rateLimits/updated":
		err = sdk.Dispatch(c.onLimits, m.Params)
	case "model/rerouted":
		err = sdk.Dispatch(c.onReroute, m.Params)
	case "mcpServer/startupStatus/updated":
		err = sdk.Dispatch(c.onMCPStatus, m.Params)
	case "warning", "configWarning":
		err = sdk.Dispatch(func(e warningEvent) { c.emit(sdk.Warning{Message: cmp.Or(e.Message, e.Summary)}) }, m.Params)
	default:
		if m.ID != nil {
			c.emit(sdk.Refusal{Tool: m.Method, Detail: "it needs a person's answer"})
		}
	}
	c.noteLife(m)
	if err != nil {
		c.abort(fmt.Errorf("%s: %w", m.Method, err))
	}
	return nil
}

type (
	turnEvent struct {
		ThreadID string
		Turn     struct {
			ID, Status string
			Error      *fault
		}
	}
	itemEvent struct {
		ThreadID string
		Item     item
	}
	usageEvent struct {
		ThreadID   string
		TokenUsage tokenUsage
	}
	errorEvent struct {
		ThreadID  string
		Error     fault
		WillRetry bool
	}
	limitsEvent struct {
		RateLimits struct{ Primary, Secondary window }
	}
	window struct {
		UsedPercent float64
		ResetsAt    int64
	}
	rerouteEvent   struct{ FromModel, ToModel string }
	mcpStatusEvent struct{ Name, Status, Error string }
	warningEvent   struct{ Message, Summary string }
)

func (c *call) onTurnStarted(e turnEvent) {
	if c.running[e.ThreadID] = e.Turn.ID; e.ThreadID == c.conversation.Thread {
		c.steered.Store(&e)
	}
}

func (c *call) onTurnCompleted(e turnEvent) {
	if delete(c.running, e.ThreadID); e.ThreadID == c.conversation.Thread {
		c.conversation.Turn = e.Turn.ID
		c.emit(sdk.Conversation{State: c.conversation.state()})
	}
	switch {
	case e.ThreadID != c.conversation.Thread: // what became of a subagent is for the agent to judge
	case e.Turn.Error != nil:
		c.abort(e.Turn.Error.failure(c.limitEnds))
	case e.Turn.Status != "completed":
		c.abort(fmt.Errorf("codex's turn ended as %s", e.Turn.Status))
	default:
		c.completed = true
	}
}

// onUsage also marks the end of a reply. One without a message shows that the message
// before it was no answer, but came with a tool call that the CLI did not report.
func (c *call) onUsage(e usageEvent) {
	if e.ThreadID == c.conversation.Thread && e.TokenUsage.Total != c.conversation.Charged {
		if !c.spoke {
			c.withdrawAnswer()
		}
		c.spoke, c.workload.replying = false, false
	}
	c.charge(e.ThreadID, e.TokenUsage)
}

func (c *call) onError(e errorEvent) {
	c.uncounted = c.uncounted || e.Error.brokeOff()
	if e.ThreadID != c.conversation.Thread {
		c.emit(sdk.Warning{Message: "a subagent: " + e.Error.text()})
		return
	}
	c.rejected, c.workload.replying = true, false
	c.withdrawAnswer()
	if e.WillRetry {
		c.onRetry(e.Error)
	}
}

func (c *call) onReroute(e rerouteEvent) {
	if err := fmt.Errorf("the API answered with the model %s, not %s", e.ToModel, e.FromModel); c.profile.Model != "" {
		c.abort(err)
	} else {
		c.emit(sdk.Warning{Message: err.Error()})
	}
}

// onMCPStatus only reports: a failure of the profile's own servers keeps the thread from opening.
func (c *call) onMCPStatus(e mcpStatusEvent) {
	switch {
	case e.Status == "failed":
		c.emit(sdk.Warning{Message: fmt.Sprintf("the MCP server %q did not start: %s", e.Name, e.Error)})
	case e.Status == "ready" && !slices.Contains(c.configuration.MCPServers, e.Name):
		c.configuration.MCPServers = slices.Concat(c.configuration.MCPServers, []string{e.Name})
		if c.configuration.Model != "" {
			c.emit(c.configuration)
		}
	}
}

func (c *call) onItemStarted(e itemEvent) {
	if e.ThreadID == c.conversation.Thread {
		c.workload.start(e.Item)
	}
	use, isTool := e.Item.toolUse()
	switch kind := e.Item.Type; {
	case e.ThreadID != c.conversation.Thread:
	case isTool:
		c.recovered()
		c.withdrawAnswer()
	case kind == "reasoning":
		c.recovered()
	case kind == "agentMessage", kind == "contextCompaction": // a summary may follow the answer
		c.recovered()
		c.spoke = true
	}
	if isTool {
		c.emit(use)
	}
}

func (c *call) onItemCompleted(e itemEvent) {
	if e.ThreadID == c.conversation.Thread {
		c.workload.complete(e.Item)
	}
	if result, isTool := e.Item.toolResult(); isTool {
		c.emit(result)
	}
	switch it := e.Item; {
	case it.denied(c.profile.Access):
		use, _ := it.toolUse()
		c.emit(sdk.Refusal(use))
	case e.ThreadID != c.conversation.Thread:
	case it.Type == "userMessage":
		if c.relay.Echo(it.userText()) { // The next answer replaces what the agent has said without the message.
			c.withdrawAnswer()
			c.reports = nil
		}
	case it.Type == "contextCompaction":
		c.emit(sdk.Compaction{})
	case it.Type == "hookPrompt": // a hook sends the agent back to work
		c.reports = append(c.reports, c.answer)
		c.withdrawAnswer()
	case it.Type == "agentMessage" && it.Delivery == "async":
		// No setting takes this tool from the models that have it, and only the answer reaches a person.
		c.withdrawAnswer()
		c.reports = append(c.reports, it.Text)
		c.emit(sdk.Text{Text: it.Text})
	case it.Type == "agentMessage":
		c.withdrawAnswer()
		if c.answer = it.Text; it.Phase == "commentary" {
			c.withdrawAnswer()
		}
	}
}

// withdrawAnswer reports the latest message as one on the way to the answer.
func (c *call) withdrawAnswer() {
	if c.answer != "" {
		c.emit(sdk.Text{Text: c.answer})
		c.answer = ""
	}
}

var rejectedPatch = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`patch rejected: ([^;\n]+)`)
})

// refusalsIn adds to emit the refusals that the CLI shows only on its standard error.
func refusalsIn(emit func(sdk.Event)) func(sdk.Event) {
	return func(event sdk.Event) {
		emit(event)
		if stderr, ok := event.(sdk.Stderr); ok {
			for _, match := range rejectedPatch().FindAllSubmatch(stderr.Data, -1) {
				emit(sdk.Refusal{Tool: "apply_patch", Detail: string(match[1])})
			}
		}
	}
}
