package codex_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flow/flow/internal/agenttest"
	"github.com/flow/flow/internal/standin"
	"github.com/flow/flow/plugins/codex"
	"github.com/flow/flow/sdk"
)

func TestMain(m *testing.M) {
	agenttest.ServeMCPIfAsked()
	path := os.Getenv("PATH")
	os.Clearenv() // the CLI inherits this environment, and agenttest replaces what is left
	os.Setenv("PATH", path)
	m.Run()
}

type reply = standin.Reply

var done = reply{Text: "done"}

// An agent is the real CLI, with a home, a repository and a model server of its own.
type agent struct {
	sdk.Request
	*testing.T
	server *standin.Server
	watch  func(sdk.Event) (stop bool)
}

// newAgent also makes the test parallel.
func newAgent(t *testing.T, access sdk.Access, script ...reply) *agent {
	t.Helper()
	t.Parallel()
	a := &agent{T: t, server: standin.Start(script...)}
	t.Cleanup(a.server.Close)
	a.Settings = sdk.Settings{Dir: t.TempDir(), Access: access, MCPScope: sdk.ProfileScope, Env: map[string]string{}}
	for _, entry := range agenttest.Env(t, "codex", a.server.URL) {
		name, value, _ := strings.Cut(entry, "=")
		a.Env[name] = value
	}
	a.Prompt, a.FilesDir, a.Env["TMPDIR"] = "Do the work.", t.TempDir(), t.TempDir()
	// Every folder of a test is in /tmp, which the sandbox would otherwise leave writable.
	a.configure("sandbox_workspace_write.exclude_slash_tmp = true")
	if output, err := exec.Command("git", "init", a.Dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return a
}

func (a *agent) home(path string) string { return filepath.Join(a.Env["HOME"], path) }
func (a *agent) work(path string) string { return filepath.Join(a.Dir, path) }
func (a *agent) config() string          { return a.read(a.home(".codex/config.toml")) }

// configure adds lines to the top of the user's configuration.
func (a *agent) configure(lines ...string) {
	a.put(a.home(".codex/config.toml"), strings.Join(lines, "\n")+"\n"+a.config())
}

// reconfigure replaces part of the user's configuration.
func (a *agent) reconfigure(from, to string) {
	a.Helper()
	if !strings.Contains(a.config(), from) {
		a.Fatalf("the configuration lacks %q", from)
	}
	a.put(a.home(".codex/config.toml"), strings.Replace(a.config(), from, to, 1))
}

func (a *agent) put(path, content string) string {
	a.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
		a.Fatal(err)
	}
	return path
}

// read returns "" for a file that is not there.
func (a *agent) read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func (a *agent) wantFiles(exist bool, paths ...string) {
	a.Helper()
	for _, path := range paths {
		if _, err := os.Stat(path); (err == nil) != exist {
			a.Errorf("%s: exists is %v, want %v; tool results: %s", path, !exist, exist, a.toolResults())
		}
	}
}

func (a *agent) check() sdk.Health {
	a.Helper()
	before := len(a.server.Requests())
	health, err := codex.Runtime{}.Check(a.Context(), a.Settings)
	if err != nil || len(a.server.Requests()) > before {
		a.Fatalf("the check asked the model, or broke: %v", err)
	}
	return health
}

// call makes a call as flow would, and keeps the conversation for the next.
func (a *agent) call() outcome {
	ctx, stop := context.WithTimeout(a.Context(), 2*time.Minute)
	defer stop()
	var mu sync.Mutex
	o := outcome{T: a.T}
	request := a.Request
	request.TempDir = a.T.TempDir()
	o.Answer, o.err = codex.Runtime{}.Call(ctx, request, func(event sdk.Event) {
		mu.Lock()
		defer mu.Unlock()
		o.events = append(o.events, event)
		switch e := event.(type) {
		case sdk.Conversation:
			a.Conversation = e.State
		case sdk.Usage:
			a.Conversation = cmp.Or(e.Conversation, a.Conversation)
		case sdk.Warning:
			a.Logf("warning: %s", e.Message)
		}
		if a.watch != nil && a.watch(event) {
			stop()
		}
	})
	return o
}

func (a *agent) lastRequest() standin.Request {
	a.Helper()
	requests := a.server.Requests()
	if len(requests) == 0 {
		a.Fatal("the model got no request")
	}
	return requests[len(requests)-1]
}

func (a *agent) toolResults() string {
	var body struct {
		Input []struct{ Output json.RawMessage }
	}
	_ = json.Unmarshal([]byte(a.lastRequest().Body), &body)
	var results []byte
	for _, item := range body.Input {
		results = append(results, item.Output...)
	}
	return string(results)
}

// wantSent says whether the latest request to the model should hold each text.
func (a *agent) wantSent(sent bool, texts ...string) {
	a.Helper()
	for _, text := range texts {
		if strings.Contains(a.lastRequest().Text, text) != sent {
			a.Errorf("%.100q: sent is %v, want %v; tool results: %s", text, !sent, sent, a.toolResults())
		}
	}
}

type outcome struct {
	sdk.Answer
	*testing.T
	err    error
	events []sdk.Event
}

func (o outcome) wantDone() outcome {
	o.Helper()
	if o.err != nil || o.Text != done.Text {
		o.Fatalf("got %q, %v; want %q", o.Text, o.err, done.Text)
	}
	return o
}

func (o outcome) wantFailure(kind sdk.FailureKind, message string) outcome {
	o.Helper()
	got := sdk.Other
	if failure, ok := errors.AsType[*sdk.Failure](o.err); ok {
		got = failure.Kind
	}
	if o.err == nil || got != kind || !strings.Contains(o.err.Error(), message) {
		o.Fatalf("got %q, %s: %v; want %s with %q", o.Text, got, o.err, kind, message)
	}
	return o
}

// unknown stands for a number of replies.
const unknown = -1

// wantCharged checks that the call was charged so many default replies.
func (o outcome) wantCharged(replies int64) outcome {
	o.Helper()
	usages := eventsOf[sdk.Usage](o)
	var input, output int64
	for _, usage := range usages {
		input, output = input+usage.InputTokens, output+usage.OutputTokens
		if known := usage.CostUSD != nil; known != (replies == 0) {
			o.Errorf("the cost is known: %v", known)
		}
	}
	if n := max(replies, 0); (len(usages) == 0) != (replies == unknown) || input != 1000*n || output != 100*n {
		o.Errorf("charged %+v; want %d replies", usages, replies)
	}
	return o
}

func (o outcome) wantEvent(want sdk.Event) outcome {
	o.Helper()
	if !slices.Contains(o.events, want) {
		o.Errorf("no event %#v", want)
	}
	return o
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

func write(path string) reply { return reply{Write: &standin.File{Path: path, Content: "written\n"}} }
