package claude

// Silence counts as a stall only while the CLI waits for the model. From the end of one reply to the next
// request it runs tools, hooks and subagents, any of which can be silent for long.

// onStatus notices a request to the model, or a compaction, whose request is not shown.
func (c *call) onStatus(e statusEvent) {
	if e.Parent == "" && (e.Status == "requesting" || e.Status == "compacting") {
		c.pulse.SetWorking(e.Status == "compacting")
	}
}

// onStream counts the API's pings too, since nothing else comes while it holds back a tool's arguments. Thinking
// counts as work, since the thoughts may be hidden. If the stream dies there, the CLI ends it after five minutes.
func (c *call) onStream(e streamEvent) {
	c.pulse.Beat()
	if e.Parent == "" {
		switch e.Event.Type {
		case "content_block_start":
			c.pulse.SetWorking(e.Event.Block.Type != "text" && e.Event.Block.Type != "tool_use")
		case "message_stop":
			c.pulse.SetWorking(true)
		}
	}
	c.turn.onStream(e)
	// The CLI counts a reply once it is whole.
	if e.Event.Type == "message_delta" && len(c.toolUses) > 0 {
		c.cli.Send(askRunningUsage)
	}
}
