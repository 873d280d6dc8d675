package pi

// Silence counts as a stall only while Pi waits for a reply to begin, or for more of its text or of a tool's
// arguments. Pi shows neither hidden thoughts nor the pings that come with them, so the rest of a reply counts as
// work. If the connection dies there, Pi's own limit of five minutes ends it.

func (c *call) onMessageStart(e messageEvent) {
	if e.Message.Role == "assistant" {
		c.pulse.SetWorking(e.Message.StopReason != "error")
	}
}

func (c *call) onUpdate(e updateEvent) {
	kind := e.AssistantMessageEvent.Type
	c.pulse.Beat()
	c.pulse.SetWorking(kind != "text_delta" && kind != "toolcall_delta")
	c.turn.onUpdate(e)
}
