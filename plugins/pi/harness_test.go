package pi_test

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
	"github.com/flow/flow/plugins/pi"
	"github.com/flow/flow/sdk"
)

// cache is shared, so that Pi compiles itself and flow's extension only once.
var cache string

func TestMain(m *testing.M) {
	agenttest.ServeMCPIfAsked()
	os.Clearenv() // the CLI inherits this environment, and must see only agenttest's
	var err error
	if cache, err = os.MkdirTemp("", "flow-pi-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	m.Run()
}

type reply = standin.Reply

const replyCost = 0.0045 // of the stand-in's default usage

var done = reply{Text: "done", Times: -1}

func use(tool, input string) reply { return reply{Tool: tool, Input: json.RawMessage(input)} }

func write(path string) reply { return reply{Write: &standin.File{Path: path, Content: "written"}} }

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
	a.Prompt, a.Dir, a.FilesDir = "Do the work.", t.TempDir(), t.TempDir()
	a.Access, a.MCPScope = access, sdk.MachineScope
	if access == sdk.Read {
		a.MCPScope = sdk.ProfileScope
	}
	a.Env = map[string]string{"XDG_CACHE_HOME": cache, "TMPDIR": cache}
	for _, entry := range agenttest.Env(t, "pi", a.server.URL) {
		name, value, _ := strings.Cut(entry, "=")
		a.Env[name] = value
	}
	return a
}

func (a *agent) work(path string) string { return filepath.Join(a.Dir, path) }

func (a *agent) config(path string) string { return filepath.Join(a.Env["HOME"], ".pi", "agent", path) }

func (a *agent) put(path, content string) {
	a.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		a.t.Fatal(err)
	}
}

// set adds fields to the user's settings.
func (a *agent) set(fields string) {
	a.put(a.config("settings.json"), `{"defaultProvider": "standin", "defaultModel": "priced", `+fields+`}`)
}

func (a *agent) check() sdk.Health {
	a.t.Helper()
	health, err := pi.Runtime{}.Check(a.t.Context(), a.Settings)
	if err != nil {
		a.t.Fatal(err)
	}
	a.wantRequests(0)
	return health
}

func (a *agent) call() outcome { return a.callUntil(func() bool { return false }) }

// callUntil makes a call, as flow would, and stops it once stop returns true.
func (a *agent) callUntil(stop func() bool) outcome {
	ctx, cancel := context.WithTimeout(a.t.Context(), 2*time.Minute)
	defer cancel()
	go func() {
		defer cancel()
		for ctx.Err() == nil && !stop() {
			time.Sleep(20 * time.Millisecond)
		}
	}()

	var mu sync.Mutex
	o := outcome{t: a.t}
	a.TempDir = a.t.TempDir()
	o.Answer, o.err = pi.Runtime{}.Call(ctx, a.Request, func(event sdk.Event) {
		mu.Lock()
		defer mu.Unlock()
		o.events = append(o.events, event)
	})
	for _, conversation := range eventsOf[sdk.Conversation](o) {
		a.Conversation = conversation.State
	}
	return o
}

func (a *agent) wantRequests(n int) {
	a.t.Helper()
	if got := len(a.server.Requests()); got != n {
		a.t.Errorf("the model got %d requests; want %d", got, n)
	}
}

func (a *agent) lastRequest() standin.Request {
	a.t.Helper()
	requests := a.server.Requests()
	if len(requests) == 0 {
		a.t.Fatal("the model got no request")
	}
	return requests[len(requests)-1]
}

func (a *agent) wantSent(texts ...string) {
	a.t.Helper()
	for _, text := range texts {
		if !strings.Contains(a.lastRequest().Text, text) {
			a.t.Errorf("the model was not sent %.200q", text)
		}
	}
}

func (a *agent) wantNotSent(texts ...string) {
	a.t.Helper()
	for _, text := range texts {
		if strings.Contains(a.lastRequest().Text, text) {
			a.t.Errorf("the model was sent %q", text)
		}
	}
}

func (a *agent) wantFiles(exist bool, paths ...string) {
	a.t.Helper()
	for _, path := range paths {
		if exists(path) != exist {
			a.t.Errorf("%s exists: %v", path, !exist)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

type outcome struct {
	sdk.Answer
	err    error
	events []sdk.Event
	t      *testing.T
}

func (o outcome) wantAnswer(text, output string) outcome {
	o.t.Helper()
	if o.err != nil || o.Text != text || string(o.Output) != output {
		o.t.Fatalf("got text %q, output %s, error %v; want %q, %s", o.Text, o.Output, o.err, text, output)
	}
	return o
}

func (o outcome) wantDone() outcome {
	o.t.Helper()
	return o.wantAnswer(done.Text, "")
}

func (o outcome) wantFailure(kind sdk.FailureKind, message string) outcome {
	o.t.Helper()
	if o.err == nil {
		o.t.Fatalf("the call succeeded with %q", o.Text)
	}
	got := sdk.Other
	if failure, ok := errors.AsType[*sdk.Failure](o.err); ok {
		got = failure.Kind
	}
	if got != kind || !strings.Contains(o.err.Error(), message) {
		o.t.Errorf("got %s: %v; want %s with %q", got, o.err, kind, message)
	}
	return o
}

// unknown stands for a number of replies that nobody can tell.
const unknown = -1

// wantCharged checks that the call cost exactly so many default replies.
func (o outcome) wantCharged(replies float64) {
	o.t.Helper()
	usages := eventsOf[sdk.Usage](o)
	got := float64(unknown)
	if len(usages) > 0 && !slices.ContainsFunc(usages, func(u sdk.Usage) bool { return u.CostUSD == nil }) {
		got = 0
		for _, usage := range usages {
			got += *usage.CostUSD / replyCost
		}
	}
	if math.Abs(got-replies) > 1e-9 {
		o.t.Errorf("charged %v replies; want %v", got, replies)
	}
}

// wantEvents checks that these came in this order, with any others between them.
func (o outcome) wantEvents(want ...sdk.Event) outcome {
	o.t.Helper()
	rest := o.events
	for _, event := range want {
		i := slices.Index(rest, event)
		if i < 0 {
			o.t.Fatalf("no event %#v in its place among %+v", event, o.events)
		}
		rest = rest[i+1:]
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
