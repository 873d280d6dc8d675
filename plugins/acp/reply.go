package acp

import (
	"fmt"
	"strings"

	"github.com/flow/flow/sdk"
)

// A reply gathers the pieces of the message that the agent is writing.
// Only what follows its last tool call can be the answer.
type reply struct {
	emit  func(sdk.Event)
	id    string
	text  strings.Builder
	whole bool // The next piece begins another message, although its id is the same.
}

func (r *reply) add(id, piece string) error {
	if r.whole || id != r.id {
		r.finish()
	}
	if r.text.Len()+len(piece) > sdk.MaxAnswerBytes {
		return fmt.Errorf("the answer is over the limit of %d MiB", sdk.MaxAnswerBytes>>20)
	}
	r.id = id
	r.text.WriteString(piece)
	return nil
}

// finish emits the message so far, and returns it.
func (r *reply) finish() string {
	text := r.text.String()
	if strings.TrimSpace(text) != "" {
		r.emit(sdk.Text{Text: text})
	}
	r.text.Reset()
	r.whole = false
	return text
}

// answer judges a turn that has ended without an error.
func (r *reply) answer(stopReason string) (sdk.Answer, error) {
	switch answer := (sdk.Answer{Text: r.finish()}); {
	case stopReason == "max_tokens":
		return sdk.Answer{}, errOutputLimit
	case stopReason == "refusal":
		return sdk.Answer{}, errFiltered
	case stopReason != "end_turn":
		return sdk.Answer{}, fmt.Errorf("the agent stopped without an answer, for the reason %q", stopReason)
	case answer.Blank():
		return sdk.Answer{}, errNoAnswer
	default:
		return answer, nil
	}
}
