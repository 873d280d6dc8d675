package claude

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/flow/flow/sdk"
)

// A conversation is the state that flow keeps for the plugin between calls.
type conversation struct {
	ID      string `json:"id"`
	Charged totals `json:"charged,omitempty"`
	// Recount says that the totals from which the CLI resumes hold turns that are not the run's.
	Recount bool `json:"recount,omitempty"`
	// Last names the last message of its latest turn, up to which a fork takes it.
	Last string `json:"last,omitempty"`
	// forkOf is the id of the conversation that this one is to be a copy of.
	forkOf string

	// The CLI keeps the first system prompt, which suits the provider's cache. It
	// is told not to once the instructions have changed.
	Instructions string `json:"instructions"` // a digest
	Reinstructed bool   `json:"reinstructed,omitempty"`
}

func openConversation(request sdk.Request) (conversation, error) {
	digest := fmt.Sprintf("%.8x", sha256.Sum256([]byte(request.Instructions)))
	if request.Conversation == "" {
		return conversation{Instructions: digest}, nil
	}
	c, err := parseConversation(request.Conversation)
	c.Reinstructed = c.Reinstructed || c.Instructions != digest
	switch {
	case err != nil || !request.Fork:
		return c, err
	case c.Last == "":
		return c, &sdk.Failure{Kind: sdk.ConversationLost, Message: "the point at which the conversation stopped is unknown"}
	}
	// The first system prompt names the first directory.
	c.forkOf, c.ID, c.Recount, c.Reinstructed = c.ID, "", true, true
	return c, nil
}

func parseConversation(state string) (c conversation, err error) {
	if err := json.Unmarshal([]byte(state), &c); err != nil || c.ID == "" {
		return c, &sdk.Failure{Kind: sdk.ConversationLost, Message: "the stored conversation is not one of claude's"}
	}
	return c, nil
}

// state is empty until the conversation has an id.
func (c conversation) state() string {
	if c.ID == "" {
		return ""
	}
	state, _ := json.Marshal(c) // its numbers came from JSON, so they go back
	return string(state)
}

// totals is what each model has spent since the conversation began.
type totals map[string]spend

type spend struct {
	Input      int64   `json:"inputTokens"`
	CacheWrite int64   `json:"cacheCreationInputTokens"`
	CacheRead  int64   `json:"cacheReadInputTokens"`
	Output     int64   `json:"outputTokens"`
	CostUSD    float64 `json:"costUSD"`
	CostBasis  string  `json:"costBasis,omitempty"`
}

func (s spend) tokens() int64 { return s.Input + s.CacheWrite + s.CacheRead + s.Output }

// charge returns what the totals hold that has not been charged yet. That
// includes what an earlier call spent and was stopped before it could report.
func (c *conversation) charge(now totals) sdk.Usage {
	if c.Charged == nil {
		c.Charged = totals{}
	}
	var usage sdk.Usage
	cost, known := 0.0, true
	for model, total := range now {
		last := c.Charged[model]
		if total.tokens() <= last.tokens() {
			continue
		}
		usage.InputTokens += total.Input + total.CacheWrite - last.Input - last.CacheWrite
		usage.CachedInputTokens += total.CacheRead - last.CacheRead
		usage.OutputTokens += total.Output - last.Output
		cost += total.CostUSD - last.CostUSD
		known = known && total.CostBasis != "unknown"
		c.Charged[model] = total
	}
	if known {
		usage.CostUSD = &cost
	}
	usage.Conversation = c.state()
	return usage
}

// rebase takes the totals from which the CLI resumes. They are behind what was
// charged if it was killed before saving them, and would then hide new spending.
func (c *conversation) rebase(opening totals) {
	if c.Recount {
		c.Charged, c.Recount = opening, false
	}
	for model, last := range c.Charged {
		if opening[model].tokens() < last.tokens() {
			c.Charged[model] = opening[model]
		}
	}
}
