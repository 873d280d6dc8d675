package agenttest

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flow/flow/internal/proc/sandbox"
	"github.com/flow/flow/internal/proc/wrapper"
	"github.com/flow/flow/internal/testing/standin"
	"github.com/flow/flow/sdk"
)

// An Agent is a runtime and its real CLI, with a home, a working directory and a model server of its own.
type Agent struct {
	sdk.Request
	T      *testing.T
	Server *standin.Server
	Watch  func(sdk.Event) (stop bool) // if set, hears each event of a call

	runtime   sdk.Runtime
	sandboxed bool // The latest check found that the tool has a sandbox of its own.
}

// NewAgent returns an agent whose model follows a script. It also makes the test parallel.
func NewAgent(t *testing.T, runtime sdk.Runtime, access sdk.Access, script ...standin.Reply) *Agent {
	t.Helper()
	t.Parallel()
	a := &Agent{T: t, Server: standin.Start(script...), runtime: runtime}
	t.Cleanup(a.Server.Close)
	a.Settings = sdk.Settings{Dir: t.TempDir(), Access: access, Env: map[string]string{}}
	for _, entry := range Env(t, runtime.Describe().Name, a.Server.URL) {
		name, value, _ := strings.Cut(entry, "=")
		a.Env[name] = value
	}
	temp, err := os.MkdirTemp("", "flow-") //nolint:usetesting // The test's own has too long a name for sockets.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(temp) })
	a.Env["TMPDIR"] = temp
	a.Prompt, a.FilesDir = "Do the work.", t.TempDir()
	return a
}

// Home returns a path in the agent's home.
func (a *Agent) Home(path string) string { return filepath.Join(a.Env["HOME"], path) }

// Work returns a path in the agent's working directory.
func (a *Agent) Work(path string) string { return filepath.Join(a.Dir, path) }

// Put creates an executable file and returns its path.
func (a *Agent) Put(path, content string) string {
	a.T.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)); err != nil {
		a.T.Fatal(err)
	}
	return path
}

// Check makes the runtime's check, which must not ask the model.
func (a *Agent) Check() sdk.Health {
	a.T.Helper()
	before := len(a.Server.Requests())
	health, err := a.runtime.Check(a.T.Context(), a.Settings)
	if err != nil {
		a.T.Fatal(err)
	}
	if n := len(a.Server.Requests()) - before; n > 0 {
		a.T.Fatalf("the check sent %d requests to the model", n)
	}
	a.sandboxed = health.Sandboxed
	return health
}

// Call makes a call as flow would, and keeps the conversation for the next.
func (a *Agent) Call() Outcome { return a.CallUntil(func() bool { return false }) }

// CallUntil is Call, but stops the call once stop returns true.
func (a *Agent) CallUntil(stop func() bool) Outcome {
	ctx, cancel := context.WithTimeout(a.T.Context(), 2*time.Minute)
	defer cancel()
	go func() {
		defer cancel()
		for ctx.Err() == nil && !stop() {
			time.Sleep(20 * time.Millisecond)
		}
	}()

	var mu sync.Mutex
	o := Outcome{T: a.T}
	a.TempDir = a.T.TempDir()
	o.Answer, o.Err = a.runtime.Call(ctx, a.confined(), func(event sdk.Event) {
		mu.Lock()
		defer mu.Unlock()
		o.Events = append(o.Events, event)
		if a.hear(event); a.Watch != nil && a.Watch(event) {
			cancel()
		}
	})
	return o
}

// confined returns the request with what flow adds under write access. It keeps a test's own Writable and Wrapper.
func (a *Agent) confined() sdk.Request {
	request := a.Request
	if a.Access != sdk.Write {
		return request
	}
	if err := os.MkdirAll(a.Home(".cache"), 0o700); err != nil {
		a.T.Fatal(err)
	}
	request.Writable = slices.Concat([]string{a.Dir, a.FilesDir, a.Home(".cache"), a.Env["TMPDIR"]}, a.Writable)
	if a.runtime.Describe().Capabilities.Wrapper && !a.sandboxed && a.Wrapper == "" {
		executable, err := os.Executable()
		if err == nil {
			request.Wrapper, err = wrapper.Write(&sandbox.Policy{Writable: request.Writable}, a.TempDir, executable)
		}
		if err != nil {
			a.T.Fatal(err)
		}
	}
	return request
}

func (a *Agent) hear(event sdk.Event) {
	switch e := event.(type) {
	case sdk.Conversation:
		a.Conversation = e.State
	case sdk.Usage:
		a.Conversation = cmp.Or(e.Conversation, a.Conversation)
	case sdk.Warning:
		a.T.Logf("warning: %s", e.Message)
	case sdk.Stderr:
		a.T.Logf("stderr: %s", e.Data)
	}
}

// LastRequest returns the latest request to the model.
func (a *Agent) LastRequest() standin.Request {
	a.T.Helper()
	requests := a.Server.Requests()
	if len(requests) == 0 {
		a.T.Fatal("the model got no request")
	}
	return requests[len(requests)-1]
}

// WantNotSent checks that the latest request to the model holds none of these texts.
func (a *Agent) WantNotSent(texts ...string) {
	a.T.Helper()
	for _, text := range texts {
		if strings.Contains(a.LastRequest().Text, text) {
			a.T.Errorf("the model was sent %q", text)
		}
	}
}
