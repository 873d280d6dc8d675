package standin

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

func (s *Server) routeCompletions(mux *http.ServeMux) {
	mux.Handle("POST /v1/chat/completions", s.handler(completions{}))
	mux.Handle("POST /opencode/chat/completions", s.handler(completions{openCode: true}))
}

// completions is the Chat Completions API, with the tools of Pi or of OpenCode.
type completions struct{ openCode bool }

func (completions) fromSubagent(header http.Header) bool {
	return header.Get("X-Parent-Session-Id") != ""
}

func (completions) errorBody(reply Reply) []byte {
	return object{"error": object{"code": reply.Code, "message": reply.Message}}.json()
}

func (c completions) limit(header http.Header, end time.Time) []byte {
	header.Set("Retry-After", fmt.Sprintf("%.0f", time.Until(end).Seconds()))
	return c.errorBody(Reply{Message: "the usage limit is reached"})
}

func (c completions) answer(w http.ResponseWriter, request Request, reply Reply) {
	var asked struct {
		Model string `json:"model"`
	}
	if err := json.Unmarshal([]byte(request.Body), &asked); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	id := "chatcmpl-" + rand.Text()
	send := func(choice, usage object) {
		chunk := object{
			"id": id, "object": "chat.completion.chunk", "model": asked.Model, "choices": []object{choice}, "usage": usage,
		}
		fmt.Fprintf(w, "data: %s\n\n", chunk.json())
	}

	reply.think(w, func() { send(object{"delta": object{"reasoning_content": "Hm. "}}, nil) }, comment(w))
	finish := "stop"
	if c.openCode { // It is asked for a typed answer in words.
		reply.Text, reply.Output = reply.Text+string(reply.Output), nil
	}
	send(object{"delta": object{"role": "assistant", "content": reply.Text}}, nil)
	for _, call := range c.toolCalls(reply) {
		finish = "tool_calls"
		send(object{"delta": object{"tool_calls": []object{call}}}, nil)
	}
	if reply.Broken {
		fmt.Fprintf(w, "data: %s\n\n", c.errorBody(Reply{Code: "server_error", Message: "Overloaded"}))
		return
	}
	if reply.Cut {
		cutStream(w)
	}
	if reply.Unfinished {
		return
	}
	if reply.Truncated {
		finish = "length"
	}
	usage := reply.usage()
	send(object{"delta": object{}, "finish_reason": cmp.Or(reply.Stop, finish)}, object{
		"prompt_tokens":         usage.Input + usage.Cached,
		"prompt_tokens_details": object{"cached_tokens": usage.Cached},
		"completion_tokens":     usage.Output,
	})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func (c completions) toolCalls(reply Reply) []object {
	var calls []object
	call := func(tool string, arguments []byte) {
		calls = append(calls, object{
			"index": len(calls), "id": "call_" + rand.Text(), "type": "function",
			"function": object{"name": tool, "arguments": cmp.Or(string(arguments), "{}")},
		})
	}
	pathField := "path"
	if c.openCode {
		pathField, reply.Tool = "filePath", strings.NewReplacer("mcp__", "", "__", "_").Replace(reply.Tool)
	}
	if reply.Write != nil {
		call("write", object{pathField: reply.Write.Path, "content": reply.Write.Content}.json())
	}
	if reply.Shell != "" {
		call("bash", object{"command": reply.Shell}.json())
	}
	if reply.Tool != "" {
		call(reply.Tool, reply.Input)
	}
	if reply.Output != nil {
		call("submit_answer", reply.Output) // the tool that flow's extension adds
	}
	return calls
}
