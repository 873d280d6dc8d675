package standin_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/internal/testing/standin"
)

func post(server *standin.Server, body string) (string, error) {
	response, err := http.Post(server.URL+"/v1/messages", "application/json", strings.NewReader(body))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return string(answer), err
}

func TestFirstUnusedReplyThatFitsWins(t *testing.T) {
	server := standin.Start(
		standin.Reply{Text: "for a subagent", Subagent: true},
		standin.Reply{Text: "matched", Match: `a "quoted" word`},
		standin.Reply{Text: "twice", Times: 2, Unless: "skip"},
	)
	defer server.Close()
	server.Add(standin.Reply{Text: "for ever", Times: -1, Match: "skip"})

	for i, step := range []struct{ body, want string }{
		{`{"say": "skip"}`, "for ever"},
		{`{"say": "hello"}`, "twice"},
		{`{"say": ["a \"quoted\" word"]}`, "matched"},
		{`{"say": ["a \"quoted\" word"]}`, "twice"},
		{`{"say": "hello"}`, "script exhausted"},
		{`{"say": "skip"}`, "for ever"},
	} {
		if got, err := post(server, step.body); err != nil || !strings.Contains(got, step.want) {
			t.Errorf("request %d: got %s, %v; want %q", i, got, err, step.want)
		}
		if got := server.Requests()[i].Body; got != step.body {
			t.Errorf("request %d was recorded as %s", i, got)
		}
	}
}

func TestCutDropsTheStreamMidway(t *testing.T) {
	server := standin.Start(standin.Reply{Text: "half", Cut: true})
	defer server.Close()
	got, err := post(server, `{"stream": true}`)
	if err == nil || !strings.Contains(got, "half") || strings.Contains(got, "message_stop") {
		t.Errorf("got %q, %v; want part of a stream and an error", got, err)
	}
}

func TestCloseEndsAHangingReply(t *testing.T) {
	server := standin.Start(standin.Reply{Hang: true})
	failed := make(chan error)
	go func() {
		_, err := post(server, "{}")
		failed <- err
	}()
	for len(server.Requests()) == 0 {
		time.Sleep(time.Millisecond)
	}
	server.Close()
	if <-failed == nil {
		t.Error("the request was answered")
	}
}
