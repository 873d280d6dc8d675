package claude

import (
	"encoding/json"
	"strings"

	"github.com/flow/flow/sdk"
)

// outputTool is the tool through which the model gives a typed answer.
const outputTool = "StructuredOutput"

// The subtypes of failed results that may still hold an answer.
const (
	overBudget  = "error_max_budget_usd"
	unfitOutput = "error_max_structured_output_retries"
)

// A turn collects what the agent said between an init event and a result.
//
// Nothing is carried over from an earlier turn. A typed answer given there was
// given before a subagent reported, so flow has to ask for it again.
type turn struct {
	reply     string // the id of the latest reply
	text      string // its text
	continued string // the text of the replies that it continues
	output    string // the input of the latest call of outputTool

	streaming string // the id of the block that is arriving, if it calls outputTool
	streamed  []byte // the input of that call, as the model wrote it
}

func (t *turn) add(reply string, b block) {
	if reply != t.reply {
		t.reply, t.text = reply, ""
	}
	switch {
	case b.Type == "text":
		t.text += b.Text
	case b.Type != "tool_use":
	case b.Name != outputTool:
		t.continued = ""
	case b.ID == t.streaming && len(t.streamed) > 0:
		t.output = string(t.streamed)
	default:
		t.output = string(b.Input)
	}
}

func (t *turn) onStream(e streamEvent) {
	switch b := e.Event.Block; {
	case e.Parent != "":
	case e.Event.Type == "content_block_start" && b.Name == outputTool:
		t.streaming, t.streamed = b.ID, nil
	case e.Event.Type == "content_block_start":
		t.streaming = ""
	case t.streaming != "":
		t.streamed = append(t.streamed, e.Event.Delta.PartialJSON...)
	}
}

// onUser notices the CLI asking for the rest of a reply, since its result would hold only that rest.
func (t *turn) onUser(e userEvent) {
	var blocks []block
	if e.Parent != "" || json.Unmarshal(e.Message.Content, &blocks) != nil || len(blocks) == 0 {
		return
	}
	if strings.HasPrefix(blocks[0].Text, "Output token limit hit") {
		t.continued, t.text = t.continued+t.text, ""
	}
}

// answer returns the turn's answer, if its result leaves it one.
func (t *turn) answer(result resultEvent) (sdk.Answer, bool) {
	typed := result.StructuredOutput != nil || result.Subtype == unfitOutput || result.Subtype == overBudget
	switch {
	case typed && json.Valid([]byte(t.output)):
		return sdk.Answer{Text: t.text, Output: json.RawMessage(t.output)}, true
	case result.Subtype == unfitOutput:
		return sdk.Answer{Text: t.output}, true
	case result.Subtype == overBudget:
		// The reply that passed the limit is paid for, and may have been the last.
		return sdk.Answer{Text: t.continued + t.text}, result.StopReason == "end_turn" && t.text != ""
	default:
		ok := result.Subtype == "success" && !result.IsError && result.Turns > 0
		return sdk.Answer{Text: t.continued + result.Result}, ok
	}
}
