package pi

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/flow/flow/sdk"
)

// maxTruncations bounds the replies in a row that reach the output limit. If they
// call tools, Pi asks again without end.
const maxTruncations = 3

// A turn gathers the model's replies to one prompt into an answer.
type turn struct {
	last        message
	fault       fault    // of last
	text        string   // of last, as the model wrote it: an extension can rewrite the message
	reports     []string // the replies with which the model meant to end the turn, which an extension can prolong
	output      json.RawMessage
	truncations int

	// These belong to the reply that is under way.
	arguments map[int][]byte // of tool calls as the model wrote them, by position
	texts     []string       // its finished blocks of text
	nextFault fault
}

func (t *turn) onUpdate(e updateEvent) {
	if t.arguments == nil {
		t.arguments = map[int][]byte{}
	}
	switch update := e.AssistantMessageEvent; update.Type {
	case "toolcall_delta":
		t.arguments[update.ContentIndex] = append(t.arguments[update.ContentIndex], update.Delta...)
	case "text_end":
		t.texts = append(t.texts, update.Content)
	}
}

func (t *turn) onReply(m message) error {
	written := t.arguments
	t.last, t.fault = m, t.nextFault
	if t.text = m.Content.text(); len(t.texts) > 0 { // a provider need not stream
		t.text = strings.Join(t.texts, "\n")
	}
	t.arguments, t.texts, t.nextFault = nil, nil, fault{}

	switch m.StopReason {
	case "error", "aborted":
		return nil
	case "length":
		if t.truncations++; t.truncations == maxTruncations {
			return errOutputLimit
		}
		return nil
	}
	t.truncations = 0
	if m.Content.count("toolCall") > 0 {
		t.output = nil // the work has gone on since
	} else {
		t.reports = append(t.reports, t.text)
	}
	for i, b := range m.Content {
		if b.Type != "toolCall" || b.Name != answerTool || b.ArgumentsError != "" {
			continue
		}
		// Pi's own copy has been through JavaScript, which rounds large numbers.
		if t.output = written[i]; !json.Valid(t.output) {
			t.output = b.Arguments
		}
	}
	return nil
}

var errOutputLimit = &sdk.Failure{Kind: sdk.Context, Message: "the model's reply reached its output limit"}

// answer judges the turn once Pi has settled.
func (t *turn) answer() (sdk.Answer, error) {
	answer := sdk.Answer{Text: t.text, Output: t.output}
	switch reason := t.last.StopReason; {
	case reason == "error":
		return sdk.Answer{}, t.fault.failure(t.last.ErrorMessage)
	case reason == "length":
		return sdk.Answer{}, errOutputLimit
	case reason == "stop" && !answer.Blank() && t.last.Content.count("toolCall") == 0,
		reason != "aborted" && answer.Output != nil:
		answer.Text = sdk.JoinReports(append(t.reports, t.text)...)
		return answer, nil
	default:
		return sdk.Answer{}, errors.New("pi stopped without an answer")
	}
}
