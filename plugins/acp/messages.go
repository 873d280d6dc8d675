package acp

import (
	"strings"

	"github.com/flow/flow/sdk"
)

// The protocol has no way to add a message to a turn. But an agent that waits for a permission is
// between two steps, so there flow can cancel the turn without a loss, and begin another with the message.

// interruptForMessages cancels the turn if a person's messages are waiting, and says whether it is cancelled.
func (c *call) interruptForMessages() bool {
	if len(c.due) > 0 {
		return true
	}
	if c.preset.queuesPrompts || c.working() {
		return false
	}
	for {
		select {
		case m := <-c.request.Messages:
			c.due = append(c.due, m)
		default:
			if len(c.due) > 0 {
				c.rpc.Notify("session/cancel", object{"sessionId": c.conversation.Session})
			}
			return len(c.due) > 0
		}
	}
}

func (c *call) sendDue() {
	texts := []string{"Your last tool call was not run, because a message has come. Make it again if it is still needed."}
	for _, m := range c.due {
		texts = append(texts, m.Text)
	}
	c.sent, c.due = append(c.sent, c.due...), nil
	c.reply.finish()
	clear(c.tools)
	c.send(contentBlock{Type: "text", Text: strings.Join(texts, "\n\n")})
}

// confirmSent is for when the model has shown that it has the latest prompt.
func (c *call) confirmSent() {
	for _, m := range c.sent {
		c.emit(sdk.Heard{ID: m.ID})
	}
	c.sent = nil
}
