package claude

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// outputTool is the tool through which the model gives a typed answer.
const outputTool = "StructuredOutput"

// endTurn is the stop reason of a reply that the model has finished.
const endTurn = "end_turn"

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
	delegated bool   // subagents have been at work in the background

	// reports are the replies with which the model meant to end the turn.
	// There are several if a Stop hook has sent it back to work.
	reports []string

	arriving  arrival
	streaming string // the id of the block that is arriving, if it calls outputTool
	streamed  []byte // the input of that call, as the model wrote it
}

// An arrival is the latest reply that came as a stream.
type arrival struct {
	id        string
	text      []byte // as the model wrote it
	callsTool bool
	reported  bool // it is the last of the reports
}

func (t *turn) add(reply string, b block) {
	if reply != t.reply {
		t.reply, t.text = reply, ""
	}
	switch {
	case b.Type == "text" && reply == t.arriving.id:
		t.text = string(t.arriving.text)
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
	if e.Parent != "" {
		return
	}
	switch b, delta := e.Event.Block, e.Event.Delta; e.Event.Type {
	case "message_start":
		t.arriving = arrival{id: e.Event.Message.ID}
	case "content_block_start":
		t.arriving.text = append(t.arriving.text, b.Text...)
		t.arriving.callsTool = t.arriving.callsTool || b.Type == "tool_use"
		if t.streaming = ""; b.Name == outputTool {
			t.streaming, t.streamed = b.ID, nil
		}
	case "content_block_delta":
		t.arriving.text = append(t.arriving.text, delta.Text...)
		if t.streaming != "" {
			t.streamed = append(t.streamed, delta.PartialJSON...)
		}
	case "message_delta":
		if text := string(t.arriving.text); delta.StopReason == endTurn && !t.arriving.callsTool && !blank(text) {
			t.reports, t.continued, t.arriving.reported = append(t.reports, t.continued+text), "", true
		}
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

// answer returns the turn's answer, if its result leaves it one. It is blank if the model's last reply was.
func (t *turn) answer(result resultEvent) (sdk.Answer, bool) {
	typed := result.StructuredOutput != nil || result.Subtype == unfitOutput || result.Subtype == overBudget
	switch {
	case typed && json.Valid([]byte(t.output)):
		return sdk.Answer{Text: t.text, Output: json.RawMessage(t.output)}, true
	case result.Subtype == unfitOutput:
		return sdk.Answer{Text: t.output}, true
	case result.Subtype == overBudget:
		// The reply that passed the limit is paid for, and may have been the last.
		return sdk.Answer{Text: t.report(t.text)}, result.StopReason == endTurn && !blank(t.text)
	default:
		// A gateway may give no reason. Any other reason means that the reply was paused, or stopped by a hook.
		whole := slices.Contains([]string{endTurn, "stop_sequence", ""}, result.StopReason)
		ok := whole && result.Subtype == "success" && !result.IsError && result.Turns > 0
		return sdk.Answer{Text: t.report(result.Result)}, ok
	}
}

// report returns all that the model has reported, given the CLI's text of its last reply.
func (t *turn) report(last string) string {
	switch {
	case blank(last):
		return ""
	case t.arriving.reported && t.arriving.id == t.reply:
		return sdk.JoinReports(t.reports...)
	default: // after a fault, the CLI may ask again without a stream
		return sdk.JoinReports(append(t.reports, t.continued+last)...)
	}
}

func blank(text string) bool { return sdk.Answer{Text: text}.Blank() }
