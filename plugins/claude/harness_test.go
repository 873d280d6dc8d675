package claude_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flow/flow/internal/agenttest"
	"github.com/flow/flow/internal/standin"
	"github.com/flow/flow/plugins/claude"
	"github.com/flow/flow/sdk"
)

func TestMain(m *testing.M) {
	agenttest.ServeMCPIfAsked()
	os.Clearenv() // the CLI inherits this environment, and must see only agenttest's
	m.Run()
}

type reply = standin.Reply

// The model is named so that its price, and so replyCost, is the same in every version of the CLI.
const (
	model     = "claude-sonnet-4-6"
	replyCost = 0.0045
)

// An agent is the real CLI, with a home, a working directory and a model server of its own.
type agent struct {
	sdk.Request
	t      *testing.T
	server *standin.Server
}

// newAgent also makes the test parallel.
func newAgent(t *testing.T, access sdk.Access, script ...reply) *agent {
	t.Helper()
	t.Parallel()
	a := &agent{t: t, server: standin.Start(script...)}
	t.Cleanup(a.server.Close)
	a.Settings = sdk.Settings{Dir: t.TempDir(), Access: access, Model: model, Env: map[string]string{}}
	for _, entry := range agenttest.Env(t, "claude", a.server.URL) {
		name, value, _ := strings.Cut(entry, "=")
		a.Env[name] = value
	}
	a.Prompt, a.FilesDir = "Do the work.", t.TempDir()
	return a
}

func (a *agent) home(path string) string { return filepath.Join(a.Env["HOME"], path) }

func (a *agent) work(path string) string { return filepath.Join(a.Dir, path) }

func (a *agent) check() sdk.Health {
	a.t.Helper()
	health, err := claude.Runtime{}.Check(a.t.Context(), a.Settings)
	if err != nil {
		a.t.Fatal(err)
	}
	if n := len(a.server.Requests()); n > 0 {
		a.t.Errorf("the check sent %d requests to the model", n)
	}
	return health
}

func (a *agent) call() outcome { return a.callUntil(func() bool { return false }) }

// callUntil makes a call, as flow would, and stops it once stop returns true.
func (a *agent) callUntil(stop func() bool) outcome {
	ctx, cancel := context.WithTimeout(a.t.Context(), 2*time.Minute)
	defer cancel()
	go func() {
		for ctx.Err() == nil && !stop() {
			time.Sleep(20 * time.Millisecond)
		}
		cancel()
	}()

	var mu sync.Mutex
	o := outcome{t: a.t}
	a.TempDir = a.t.TempDir()
	o.Answer, o.err = claude.Runtime{}.Call(ctx, a.Request, func(event sdk.Event) {
		mu.Lock()
		defer mu.Unlock()
		o.events = append(o.events, event)
		switch e := event.(type) {
		case sdk.Conversation:
			a.Conversation = e.State
		case sdk.Usage:
			if e.Conversation != "" {
				a.Conversation = e.Conversation
			}
		case sdk.Stderr:
			a.t.Logf("stderr: %s", e.Data)
		}
	})
	return o
}

// lastRequest returns the text of the latest request to the model.
func (a *agent) lastRequest() string {
	a.t.Helper()
	requests := a.server.Requests()
	if len(requests) == 0 {
		a.t.Fatal("the model got no request")
	}
	return requests[len(requests)-1].Text
}

func (a *agent) wantSent(texts ...string) {
	a.t.Helper()
	for _, text := range texts {
		if sent := a.lastRequest(); !strings.Contains(sent, text) {
			_, results, _ := strings.Cut(sent, "tool_result")
			a.t.Errorf("the model was not sent %.200q; its tool results begin %.600q", text, results)
		}
	}
}

func (a *agent) wantNotSent(text string) {
	a.t.Helper()
	if strings.Contains(a.lastRequest(), text) {
		a.t.Errorf("the model was sent %q", text)
	}
}

type outcome struct {
	sdk.Answer
	err    error
	events []sdk.Event
	t      *testing.T
}

func (o outcome) wantText(want string) outcome {
	o.t.Helper()
	if o.err != nil || o.Text != want || o.Output != nil {
		o.t.Fatalf("got text %q, output %s, error %v; want only the text %q", o.Text, o.Output, o.err, want)
	}
	return o
}

func (o outcome) wantOutput(want string) outcome {
	o.t.Helper()
	if o.err != nil || string(o.Output) != want {
		o.t.Fatalf("got output %s, error %v; want %s", o.Output, o.err, want)
	}
	return o
}

func (o outcome) wantFailure(kind sdk.FailureKind, message string) sdk.Failure {
	o.t.Helper()
	if o.err == nil {
		o.t.Fatalf("the call succeeded with %q", o.Text)
	}
	failure, ok := errors.AsType[*sdk.Failure](o.err)
	if !ok {
		failure = &sdk.Failure{Kind: sdk.Other, Message: o.err.Error()}
	}
	if failure.Kind != kind || !strings.Contains(failure.Message, message) {
		o.t.Errorf("got %s: %s; want %s with %q", failure.Kind, failure.Message, kind, message)
	}
	return *failure
}

// wantCharged checks that the call cost exactly so many default replies.
func (o outcome) wantCharged(replies int) {
	o.t.Helper()
	usages := eventsOf[sdk.Usage](o)
	var cost float64
	var tokens int64
	for _, usage := range usages {
		if usage.CostUSD == nil {
			o.t.Fatal("the cost is unknown")
		}
		cost, tokens = cost+*usage.CostUSD, tokens+usage.InputTokens+usage.OutputTokens
	}
	if len(usages) == 0 || math.Abs(cost-float64(replies)*replyCost) > 1e-9 || tokens != int64(replies)*1100 {
		o.t.Errorf("charged $%v and %d tokens in %d events; want %d replies", cost, tokens, len(usages), replies)
	}
}

func (o outcome) wantEvent(want sdk.Event) {
	o.t.Helper()
	if !slices.Contains(o.events, want) {
		o.t.Errorf("no event %#v", want)
	}
}

func eventsOf[E sdk.Event](o outcome) []E {
	var found []E
	for _, event := range o.events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

func use(tool, input string) reply { return reply{Tool: tool, Input: json.RawMessage(input)} }

func delegate(subagent string) reply {
	return use("Agent", `{"description": "help", "prompt": "Help.", "subagent_type": "`+subagent+`"}`)
}

func write(path string) reply { return reply{Write: &standin.File{Path: path, Content: "written"}} }

// put creates an executable file and returns its path.
func put(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
		t.Fatal(err)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func wantEntries(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%s holds %q, %v; want %q", dir, got, err, want)
	}
}
