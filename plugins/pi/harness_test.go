package pi_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/standin"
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

type agent struct{ *agenttest.Agent }

// newAgent also makes the test parallel.
func newAgent(t *testing.T, access sdk.Access, script ...reply) *agent {
	t.Helper()
	a := &agent{agenttest.NewAgent(t, pi.Runtime{}, access, script...)}
	a.MCPScope = sdk.MachineScope
	if access == sdk.Read {
		a.MCPScope = sdk.ProfileScope
	}
	if err := os.Symlink(cache, a.config("flow")); err != nil {
		t.Fatal(err)
	}
	return a
}

func (a *agent) config(path string) string { return a.Home(filepath.Join(".pi", "agent", path)) }

// set adds fields to the user's settings.
func (a *agent) set(fields string) {
	a.Put(a.config("settings.json"), `{"defaultProvider": "standin", "defaultModel": "priced", `+fields+`}`)
}

func (a *agent) call() outcome { return outcome{a.Call()} }

func (a *agent) callUntil(stop func() bool) outcome { return outcome{a.CallUntil(stop)} }

func (a *agent) wantRequests(n int) {
	a.T.Helper()
	if got := len(a.Server.Requests()); got != n {
		a.T.Errorf("the model got %d requests; want %d", got, n)
	}
}

func (a *agent) wantSent(texts ...string) {
	a.T.Helper()
	for _, text := range texts {
		if !strings.Contains(a.LastRequest().Text, text) {
			a.T.Errorf("the model was not sent %.200q", text)
		}
	}
}

func (a *agent) wantFiles(exist bool, paths ...string) {
	a.T.Helper()
	for _, path := range paths {
		if exists(path) != exist {
			a.T.Errorf("%s exists: %v", path, !exist)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

type outcome struct{ agenttest.Outcome }

func (o outcome) wantAnswer(text, output string) outcome {
	o.T.Helper()
	if o.Err != nil || o.Text != text || string(o.Output) != output {
		o.T.Fatalf("got text %q, output %s, error %v; want %q, %s", o.Text, o.Output, o.Err, text, output)
	}
	return o
}

func (o outcome) wantDone() outcome {
	o.T.Helper()
	return o.wantAnswer(done.Text, "")
}

func (o outcome) wantFailure(kind sdk.FailureKind, message string) outcome {
	o.T.Helper()
	o.WantFailure(kind, message)
	return o
}

// unknown stands for a number of replies that nobody can tell.
const unknown = -1

// wantCharged checks that the call cost exactly so many default replies.
func (o outcome) wantCharged(replies float64) {
	o.T.Helper()
	usages := eventsOf[sdk.Usage](o)
	got := float64(unknown)
	if len(usages) > 0 && !slices.ContainsFunc(usages, func(u sdk.Usage) bool { return u.CostUSD == nil }) {
		got = 0
		for _, usage := range usages {
			got += *usage.CostUSD / replyCost
		}
	}
	if math.Abs(got-replies) > 1e-9 {
		o.T.Errorf("charged %v replies; want %v", got, replies)
	}
}

// wantEvents checks that these came in this order, with any others between them.
func (o outcome) wantEvents(want ...sdk.Event) outcome {
	o.T.Helper()
	rest := o.Events
	for _, event := range want {
		i := slices.Index(rest, event)
		if i < 0 {
			o.T.Fatalf("no event %#v in its place among %+v", event, o.Events)
		}
		rest = rest[i+1:]
	}
	return o
}

func eventsOf[E sdk.Event](o outcome) []E { return agenttest.EventsOf[E](o.Events) }
