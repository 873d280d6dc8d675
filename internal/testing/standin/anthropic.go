package standin

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// anthropic is the Messages API, with the tools of Claude Code.
type anthropic struct{}

func (anthropic) fromSubagent(header http.Header) bool {
	return header.Get("X-Claude-Code-Agent-Id") != ""
}

func (anthropic) errorBody(reply Reply) []byte {
	kinds := map[int]string{
		http.StatusBadRequest:      "invalid_request_error",
		http.StatusUnauthorized:    "authentication_error",
		http.StatusForbidden:       "permission_error",
		http.StatusNotFound:        "not_found_error",
		http.StatusTooManyRequests: "rate_limit_error",
		529:                        "overloaded_error",
	}
	kind := cmp.Or(reply.Code, kinds[reply.Status], "api_error")
	return object{"type": "error", "error": object{"type": kind, "message": reply.Message}}.json()
}

func (a anthropic) limit(header http.Header, end time.Time) []byte {
	header.Set("Anthropic-Ratelimit-Unified-Status", "rejected")
	header.Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
	header.Set("Anthropic-Ratelimit-Unified-Reset", fmt.Sprint(end.Unix()))
	header.Set("Retry-After", fmt.Sprintf("%.0f", time.Until(end).Seconds()))
	return a.errorBody(Reply{Status: http.StatusTooManyRequests, Message: "the usage limit is reached"})
}

func (a anthropic) answer(w http.ResponseWriter, request Request, reply Reply) {
	var asked struct {
		Model  string `json:"model"`
		Stream bool   `json:"stream"`
	}
	if err := json.Unmarshal([]byte(request.Body), &asked); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	m := newMessage(asked.Model, reply)
	switch {
	case asked.Stream:
		m.stream(w, reply)
	case reply.Broken:
		reject(w, 529, a.errorBody(Reply{Status: 529, Message: "Overloaded"}))
	case reply.Cut:
		dropConnection()
	default: // after a fault in a stream, Claude Code asks again without one
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(m.whole().json())
	}
}

type message struct {
	model      string
	blocks     []block
	stopReason string
	usage      Usage
}

// A block is a tool call if it names a tool, and otherwise text.
type block struct {
	text  string
	tool  string
	input json.RawMessage
}

func newMessage(model string, reply Reply) message {
	m := message{model: model, stopReason: "end_turn", usage: reply.usage()}
	call := func(tool string, input json.RawMessage) {
		m.blocks = append(m.blocks, block{tool: tool, input: input})
		m.stopReason = "tool_use"
	}
	if reply.Text != "" {
		m.blocks = append(m.blocks, block{text: reply.Text})
	}
	if reply.Write != nil {
		call("Write", object{"file_path": reply.Write.Path, "content": reply.Write.Content}.json())
	}
	if reply.Shell != "" {
		call("Bash", object{"command": reply.Shell}.json())
	}
	if reply.Tool != "" {
		call(reply.Tool, json.RawMessage(cmp.Or(string(reply.Input), "{}")))
	}
	if reply.Output != nil {
		call("StructuredOutput", reply.Output)
	}
	if reply.Truncated {
		m.stopReason = "max_tokens"
	}
	m.stopReason = cmp.Or(reply.Stop, m.stopReason)
	return m
}

// opening is the message as it is before the model has written anything.
func (m message) opening() object {
	return object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": m.model,
		"content": []object{}, "stop_reason": nil, "stop_sequence": nil, "usage": m.tokens(1),
	}
}

func (m message) tokens(output int) object {
	return object{"input_tokens": m.usage.Input, "cache_read_input_tokens": m.usage.Cached, "output_tokens": output}
}

func (m message) whole() object {
	content := []object{}
	for _, b := range m.blocks {
		content = append(content, b.content(b.text, b.input))
	}
	whole := m.opening()
	whole["content"], whole["stop_reason"], whole["usage"] = content, m.stopReason, m.tokens(m.usage.Output)
	return whole
}

func (m message) stream(w http.ResponseWriter, reply Reply) {
	send := namedEvents(w)
	send("message_start", object{"message": m.opening()})
	first := 0
	if reply.ThinkMS > 0 {
		delta := func(d object) { send("content_block_delta", object{"index": 0, "delta": d}) }
		send("content_block_start", object{"index": 0, "content_block": object{"type": "thinking", "thinking": ""}})
		reply.think(w, func() { delta(object{"type": "thinking_delta", "thinking": "Hm. "}) },
			func() { send("ping", object{}) })
		delta(object{"type": "signature_delta", "signature": "c2lnbmVk"})
		send("content_block_stop", object{"index": 0})
		first++
	}
	for n, b := range m.blocks {
		i := first + n
		send("content_block_start", object{"index": i, "content_block": b.content("", json.RawMessage("{}"))})
		send("content_block_delta", object{"index": i, "delta": b.delta()})
		if !reply.Cut && !reply.Broken || n < len(m.blocks)-1 {
			send("content_block_stop", object{"index": i})
		}
	}
	if reply.Broken {
		send("error", object{"error": object{"type": "overloaded_error", "message": "Overloaded"}})
		return
	}
	if reply.Cut {
		cutStream(w)
	}
	send("message_delta", object{
		"delta": object{"stop_reason": m.stopReason, "stop_sequence": nil},
		"usage": object{"output_tokens": m.usage.Output},
	})
	send("message_stop", object{})
}

func (b block) content(text string, input json.RawMessage) object {
	if b.tool == "" {
		return object{"type": "text", "text": text}
	}
	return object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": b.tool, "input": input}
}

func (b block) delta() object {
	if b.tool == "" {
		return object{"type": "text_delta", "text": b.text}
	}
	return object{"type": "input_json_delta", "partial_json": string(b.input)}
}
