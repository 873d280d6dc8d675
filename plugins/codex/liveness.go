package codex

import (
	"strings"

	"github.com/flow/flow/sdk"
)

// A workload is what the CLI is doing without a word.
type workload struct {
	tools map[string]bool // These items have started and not completed.
	hooks int

	// replying is true in the parts of a reply that the CLI may not show: thoughts, and the arguments of
	// tools. If the stream dies there, the CLI's own limit of five minutes ends it.
	replying bool
}

// noteLife follows a message that has been handled. Neither errors nor warnings are signs of life.
func (c *call) noteLife(m sdk.RPCMessage) {
	switch m.Method {
	case "hook/started":
		c.workload.hooks++
	case "hook/completed":
		c.workload.hooks--
	}
	if strings.HasPrefix(m.Method, "item/") {
		c.pulse.Beat()
	}
	subagents := len(c.running)
	if _, own := c.running[c.conversation.Thread]; own {
		subagents--
	}
	c.pulse.SetWorking(c.workload.replying || len(c.workload.tools) > 0 || c.workload.hooks > 0 || subagents > 0)
}

func (w *workload) start(it item) {
	if _, isTool := it.toolUse(); isTool || it.Type == "sleep" {
		w.tools[it.ID] = true
	}
	w.replying = it.Type == "reasoning" || it.Type == "contextCompaction"
}

func (w *workload) complete(it item) {
	delete(w.tools, it.ID)
	w.replying = it.Type == "reasoning" || it.Type == "agentMessage"
}
