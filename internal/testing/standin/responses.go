package standin

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

func (s *Server) routeCodex(mux *http.ServeMux) {
	mux.Handle("POST /v1/responses", awaitingShell(s.handler(responses{})))
	// This status makes a client that tries a WebSocket fall back at once.
	mux.HandleFunc("GET /v1/responses", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUpgradeRequired)
	})
}

// shellCall begins the id of each call that serves [Reply.Shell].
const shellCall = "call_shell_"

var stillRunning = regexp.MustCompile(`(?m)^Process running with session ID (\d+)$`)

// awaitingShell makes Reply.Shell last until its command ends, although Codex comes back to the
// model after 30 seconds at most. The waiting is free, unrecorded and no part of the script.
func awaitingShell(script http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			dropConnection()
		}
		if session := runningShell(body); session != "" {
			wait := shellItem("write_stdin", object{"session_id": session})
			responses{}.stream(w, []object{wait}, Reply{Usage: &Usage{}})
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		script.ServeHTTP(w, r)
	}
}

// runningShell returns the session of the command, if a request's latest news is that it still runs.
func runningShell(request []byte) json.Number {
	var asked struct {
		Input []struct {
			CallID       string `json:"call_id"`
			Role, Output string
		}
	}
	_ = json.Unmarshal(request, &asked) // other tools' output need not be text
	for _, item := range slices.Backward(asked.Input) {
		if match := stillRunning.FindStringSubmatch(item.Output); match != nil && strings.HasPrefix(item.CallID, shellCall) {
			return json.Number(match[1])
		}
		if item.Role != "developer" { // Codex adds notes of its own
			break
		}
	}
	return ""
}

func shellItem(tool string, arguments object) object {
	arguments["yield_time_ms"] = 30_000
	return object{
		"type": "function_call", "call_id": shellCall + rand.Text(), "name": tool, "arguments": string(arguments.json()),
	}
}

// responses is the Responses API, with the tools of Codex.
type responses struct{}

func (responses) fromSubagent(header http.Header) bool {
	return header.Get("X-Openai-Subagent") == "collab_spawn"
}

func (responses) errorBody(reply Reply) []byte {
	status, message := reply.Status, reply.Message
	code := map[int]string{
		http.StatusUnauthorized:    "invalid_api_key",
		http.StatusTooManyRequests: "rate_limit_exceeded",
	}[status]
	if status == http.StatusBadRequest && (strings.Contains(message, "context") || strings.Contains(message, "too long")) {
		code = "context_length_exceeded"
	}
	return object{"error": object{"type": reply.Code, "code": cmp.Or(reply.Code, code), "message": message}}.json()
}

func (responses) limit(header http.Header, end time.Time) []byte {
	header.Set("X-Codex-Primary-Used-Percent", "100")
	header.Set("X-Codex-Primary-Window-Minutes", "300")
	header.Set("X-Codex-Primary-Reset-At", fmt.Sprint(end.Unix()))
	return object{"error": object{"type": "usage_limit_reached", "resets_at": end.Unix()}}.json()
}

func (r responses) answer(w http.ResponseWriter, request Request, reply Reply) {
	var asked struct {
		Text struct {
			Format struct{ Schema *strictSchema }
		}
	}
	err := json.Unmarshal([]byte(request.Body), &asked)
	schema := asked.Text.Format.Schema
	if err == nil && schema != nil {
		err = schema.checkRoot()
	}
	if err != nil {
		reject(w, http.StatusBadRequest, r.errorBody(Reply{Code: "invalid_json_schema", Message: err.Error()}))
		return
	}
	if reply.Output != nil && schema != nil {
		reply.Output = schema.spell(reply.Output, schema)
	}
	r.stream(w, r.items(reply), reply)
}

// stream sends items, and ends as the reply says.
func (responses) stream(w http.ResponseWriter, items []object, reply Reply) {
	send := namedEvents(w)
	response := object{"id": "resp_" + rand.Text()}
	send("response.created", object{"response": response})
	if reply.ThinkMS > 0 {
		item := object{"type": "reasoning", "id": "rs_" + rand.Text(), "summary": []object{}}
		send("response.output_item.added", object{"item": item})
		reply.think(w, func() {
			send("response.reasoning_summary_text.delta", object{"summary_index": 0, "delta": "Hm. "})
		}, comment(w))
		send("response.output_item.done", object{"item": item})
	}
	for i, item := range items {
		send("response.output_item.added", object{"item": item})
		if !reply.Cut && !reply.Broken || i < len(items)-1 {
			send("response.output_item.done", object{"item": item})
		}
	}
	if reply.Broken {
		response["error"] = object{"code": "server_is_overloaded", "message": "Overloaded"}
		send("response.failed", object{"response": response})
		return
	}
	if reply.Cut {
		cutStream(w)
	}
	usage := reply.usage()
	response["usage"] = object{
		"input_tokens":         usage.Input + usage.Cached,
		"input_tokens_details": object{"cached_tokens": usage.Cached},
		"output_tokens":        usage.Output,
		"total_tokens":         usage.Input + usage.Cached + usage.Output,
	}
	ending := "response.completed"
	if reply.Truncated || reply.Stop != "" {
		ending = "response.incomplete"
		response["incomplete_details"] = object{"reason": cmp.Or(reply.Stop, "max_output_tokens")}
	}
	send(ending, object{"response": response})
}

func (responses) items(reply Reply) []object {
	var items []object
	say := func(text string) {
		items = append(items, object{
			"type": "message", "id": "msg_" + rand.Text(), "role": "assistant",
			"content": []object{{"type": "output_text", "text": text}},
		})
	}
	call := func(tool, arguments string) {
		item := object{"type": "function_call", "call_id": "call_" + rand.Text(), "name": tool, "arguments": arguments}
		if text := ""; json.Unmarshal([]byte(arguments), &text) == nil { // a tool that takes plain text
			item = object{"type": "custom_tool_call", "call_id": item["call_id"], "name": tool, "input": text}
		}
		if i := strings.LastIndex(tool, "__"); i >= 0 { // as in mcp__SERVER__TOOL
			item["namespace"], item["name"] = tool[:i], tool[i+2:]
		}
		items = append(items, item)
	}
	if reply.Text != "" {
		say(reply.Text)
	}
	if file := reply.Write; file != nil {
		// A patch cannot say that the last line has no newline.
		lines := strings.ReplaceAll(strings.TrimSuffix(file.Content, "\n"), "\n", "\n+")
		items = append(items, object{
			"type": "custom_tool_call", "call_id": "call_" + rand.Text(), "name": "apply_patch",
			"input": fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch", file.Path, lines),
		})
	}
	if reply.Shell != "" {
		items = append(items, shellItem("exec_command", object{"cmd": reply.Shell}))
	}
	if reply.Tool != "" {
		call(reply.Tool, cmp.Or(string(reply.Input), "{}"))
	}
	if reply.Output != nil {
		say(string(reply.Output))
	}
	return items
}
