package standin_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/standin"
)

func TestCompletions(t *testing.T) {
	for name, test := range map[string]struct {
		reply standin.Reply
		want  string
	}{
		"text":      {standin.Reply{Text: "hello"}, `"content":"hello"`},
		"calls":     {standin.Reply{Shell: "ls", Output: json.RawMessage(`{}`)}, `"index":1`},
		"output":    {standin.Reply{Output: json.RawMessage(`{"n": 1.0}`)}, `"arguments":"{\"n\": 1.0}"`},
		"usage":     {standin.Reply{Usage: &standin.Usage{Input: 5, Cached: 2}}, `"prompt_tokens":7`},
		"truncated": {standin.Reply{Shell: "ls", Truncated: true}, `"finish_reason":"length"`},
		"cut":       {standin.Reply{Text: "half", Cut: true}, `"content":"half"`},
	} {
		t.Run(name, func(t *testing.T) {
			server := standin.Start(test.reply)
			defer server.Close()
			response, err := http.Post(server.URL+"/v1/chat/completions", "application/json", strings.NewReader("{}"))
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			whole := err == nil && strings.HasSuffix(string(body), "data: [DONE]\n\n")
			if !strings.Contains(string(body), test.want) || whole == test.reply.Cut {
				t.Errorf("got %s, %v; want %s", body, err, test.want)
			}
		})
	}
}
