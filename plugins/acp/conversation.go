package acp

import (
	"encoding/json"

	"github.com/flow/flow/sdk"
)

// A conversation is the state from which a later call continues.
type conversation struct {
	Session string `json:"session"`

	// CostUSD is the agent's running total, and Used the size of the context, as the agent last told them.
	CostUSD float64 `json:"cost_usd,omitempty"`
	Used    int64   `json:"used,omitempty"`

	// These say where the conversation ended, for a fork: on OpenCode by its last message, on Gemini CLI by its file.
	LastMessage string `json:"last_message,omitempty"`
	File        string `json:"file,omitempty"`
	Size        int64  `json:"size,omitempty"`
}

func parseConversation(state string) (c conversation, err error) {
	if json.Unmarshal([]byte(state), &c) != nil || c.Session == "" {
		return c, lost("the stored conversation does not belong to this agent")
	}
	return c, nil
}

func (c conversation) state() string {
	state, _ := json.Marshal(c) // Its numbers came from JSON.
	return string(state)
}

func lost(why string) error { return &sdk.Failure{Kind: sdk.ConversationLost, Message: why} }
