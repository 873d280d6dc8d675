package mcp_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/flow/flow/internal/mcp"
)

// TestServerGoesOnWhateverItIsSent has a fake clock, since progress comes only every few seconds.
func TestServerGoesOnWhateverItIsSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cancelled := make(chan bool, 2)
		server := mcp.Server{Tools: []mcp.Tool{mcp.NewTool(mcp.Tool{Name: "wait"},
			func(ctx context.Context, _ struct{}) ([]mcp.Content, error) {
				<-ctx.Done()
				cancelled <- true
				return nil, ctx.Err()
			})}}
		in, requests := io.Pipe()
		answers, out := io.Pipe()
		served, reader := make(chan error), bufio.NewReader(answers)
		go func() { served <- server.Serve(t.Context(), in, out) }()

		for _, step := range []struct{ sent, want string }{
			{`{"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-03-26"}}`, `"2025-03-26"`},
			{`{"id": 1, "method": "initialize", "params": {"protocolVersion": "2099-01-01"}}`, `"2025-11-25"`},
			{`not JSON`, `"id":null,"error":{"code":-32700`},
			{`[{"id": 2, "method": "ping"}]`, `-32600`},
			{`{"id": "a", "method": "resources/list"}`, `"id":"a","error":{"code":-32601`},
			{`{"id": 3, "method": "tools/call", "params": {"name": "approve"}}`, `-32602`},
			{`{"id": 4, "method": "tools/call", "params": {"name": "wait", "arguments": {"x": 1}}}`, `"isError":true`},
			{`{"id": 5, "method": "tools/call", "params": {"name": "wait", "_meta": {"progressToken": 9}}}`,
				`"progressToken":9,"progress":1`},
			{`{"method": "notifications/cancelled", "params": {"requestId": 5}}`, ""},
			{`{"id": 6, "method": "tools/call", "params": {"name": "wait"}}`, ""},
			{"\r\n" + `{"id": 7, "method": "ping"}` + "\r", `"id":7,"result":{}`},
		} {
			if fmt.Fprintln(requests, step.sent); step.want == "" {
				continue
			}
			if answer, err := reader.ReadString('\n'); err != nil || !strings.Contains(answer, step.want) {
				t.Errorf("%s is answered with %s (%v)", step.sent, answer, err)
			}
		}
		if synctest.Wait(); len(cancelled) != 1 {
			t.Errorf("a cancellation has ended %d calls", len(cancelled))
		}
		requests.Close()
		if err := <-served; err != nil || len(cancelled) != 2 {
			t.Errorf("%d calls have ended with the input: %v", len(cancelled), err)
		}
	})
}
