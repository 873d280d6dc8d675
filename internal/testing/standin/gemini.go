package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

func (s *Server) routeGemini(mux *http.ServeMux) {
	scripted := s.handler(gemini{})
	mux.HandleFunc("POST /v1beta/models/{call}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		// The CLI's side requests use up no reply.
		switch _, method, _ := strings.Cut(r.PathValue("call"), ":"); method {
		case "streamGenerateContent":
			scripted(w, r)
		case "countTokens":
			_, _ = w.Write(object{"totalTokens": 100}.json())
		default:
			_, _ = w.Write(gemini{}.chunk([]object{{"text": "{}"}}, "STOP", &Usage{Input: 10, Output: 1}).json())
		}
	})
}

// gemini is the Gemini API, with the tools of Gemini CLI.
type gemini struct{}

func (gemini) fromSubagent(http.Header) bool { return false }

func (gemini) errorBody(reply Reply) []byte {
	return object{"error": object{"code": reply.Status, "message": reply.Message, "status": reply.Code}}.json()
}

func (g gemini) limit(_ http.Header, end time.Time) []byte {
	message := fmt.Sprintf("You exceeded your current quota. Please retry in %.0fs.", time.Until(end).Seconds())
	return g.errorBody(Reply{Status: http.StatusTooManyRequests, Code: "RESOURCE_EXHAUSTED", Message: message})
}

func (g gemini) answer(w http.ResponseWriter, _ Request, reply Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(chunk object) { fmt.Fprintf(w, "data: %s\n\n", chunk.json()) }
	// This API has no pings.
	reply.think(w, func() { send(g.chunk([]object{{"text": "**Hm** Well.", "thought": true}}, "", nil)) }, func() {})

	parts := []object{{"text": reply.Text + string(reply.Output)}}
	call := func(tool string, arguments []byte) {
		parts = append(parts, object{"functionCall": object{"name": tool, "args": json.RawMessage(arguments)}})
	}
	if reply.Write != nil {
		call("write_file", object{"file_path": reply.Write.Path, "content": reply.Write.Content}.json())
	}
	if reply.Shell != "" {
		call("run_shell_command", object{"command": reply.Shell}.json())
	}
	if reply.Tool != "" {
		call(strings.ReplaceAll(reply.Tool, "__", "_"), []byte(cmp.Or(string(reply.Input), "{}")))
	}
	send(g.chunk(parts, "", nil))
	if reply.Broken {
		_, _ = w.Write(g.errorBody(Reply{Status: http.StatusServiceUnavailable, Code: "UNAVAILABLE", Message: "Overloaded"}))
		return
	}
	if reply.Cut {
		cutStream(w)
	}
	if reply.Unfinished {
		return
	}
	finish := "STOP"
	if reply.Truncated {
		finish = "MAX_TOKENS"
	}
	send(g.chunk([]object{{"text": ""}}, cmp.Or(reply.Stop, finish), new(reply.usage())))
}

func (gemini) chunk(parts []object, finish string, usage *Usage) object {
	candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
	chunk := object{"candidates": []object{candidate}}
	if usage != nil {
		candidate["finishReason"] = finish
		chunk["usageMetadata"] = object{
			"promptTokenCount": usage.Input + usage.Cached, "cachedContentTokenCount": usage.Cached,
			"candidatesTokenCount": usage.Output, "totalTokenCount": usage.Input + usage.Cached + usage.Output,
		}
	}
	return chunk
}
