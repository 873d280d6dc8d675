package codex

import "github.com/flow/flow/sdk"

type tokens struct {
	Input  int64 `json:"inputTokens"` // counting Cached
	Cached int64 `json:"cachedInputTokens"`
	Output int64 `json:"outputTokens"`
}

func (t tokens) minus(u tokens) tokens {
	return tokens{Input: t.Input - u.Input, Cached: t.Cached - u.Cached, Output: t.Output - u.Output}
}

// A tokenUsage comes after each reply's tool calls, and again when a thread is resumed.
type tokenUsage struct {
	Total tokens // since the thread began
	Last  tokens // of the latest reply
}

// charge emits what a thread's total holds that has not been charged yet. That
// includes what an earlier call spent and was killed before it could report.
func (c *call) charge(threadID string, now tokenUsage) {
	before, known := c.totals[threadID]
	c.totals[threadID] = now.Total
	if threadID == c.conversation.Thread {
		c.conversation.Charged, c.conversation.Recount = now.Total, false
	}
	spent := now.Total.minus(before)
	// A subagent's total may start from its parent's, and an overflow of the context resets a total.
	if !known || spent.Input < 0 || spent.Output < 0 {
		spent = tokens{}
		if c.running[threadID] != "" {
			spent = now.Last
		}
	}
	switch {
	case spent != tokens{}:
		c.charged = true
		c.emit(sdk.Usage{
			InputTokens:       spent.Input - spent.Cached,
			CachedInputTokens: spent.Cached,
			OutputTokens:      spent.Output,
			Conversation:      c.conversation.state(),
		})
	case now.Total != before:
		c.emit(sdk.Conversation{State: c.conversation.state()})
	}
}

// settle has the last word on a call's cost. If it emits nothing, the cost is what was charged, or unknown.
func (c *call) settle() {
	switch {
	case c.charged && (c.uncounted || len(c.running) > 0):
		c.emit(sdk.Warning{Message: "a reply broke off, so codex may not have counted its tokens"})
		c.emit(sdk.Usage{})
	case !c.charged && !c.uncounted && (!c.asked || c.rejected):
		c.emit(sdk.Usage{CostUSD: new(0.0)})
	}
}
