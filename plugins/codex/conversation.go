package codex

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"sync"

	"github.com/flow/flow/sdk"
)

// lostThread matches what the CLI says of a thread that it never saved, or can no longer read.
var lostThread = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`no rollout found|invalid (session|thread) id|is archived|is empty`)
})

// A conversation is the state that flow keeps for the plugin between calls.
type conversation struct {
	Thread       string `json:"thread"`
	Instructions string `json:"instructions"` // a digest of those that the thread holds
	Charged      tokens `json:"charged"`      // the thread's last running total
	// Recount says that the total from which the thread resumes holds turns that are not the run's.
	Recount bool `json:"recount,omitempty"`
	// Turn is the latest that has ended, up to which a fork takes the thread.
	Turn string `json:"turn,omitempty"`
}

func parseConversation(state string) (conversation, error) {
	var c conversation
	if state != "" && (json.Unmarshal([]byte(state), &c) != nil || c.Thread == "") {
		return c, &sdk.Failure{Kind: sdk.ConversationLost, Message: "the stored conversation is not one of codex's"}
	}
	return c, nil
}

func (c conversation) state() string {
	state, _ := json.Marshal(c) // text and integers always encode
	return string(state)
}

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// reinstruct is needed because a resumed thread shows the model only its first instructions.
func (s *server) reinstruct(ctx context.Context, threadID, instructions string) error {
	text := "The instructions that the workflow gave you earlier no longer apply."
	if instructions != "" {
		text += " These replace them:\n\n" + instructions
	}
	return s.Call(ctx, "thread/inject_items", object{"threadId": threadID, "items": []object{{
		"type": "message", "role": "developer", "content": []object{{"type": "input_text", "text": text}},
	}}}, nil)
}
