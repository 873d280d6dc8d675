package codex_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/standin"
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

type agent struct{ *agenttest.Agent }

// newAgent also makes the test parallel.
func newAgent(t *testing.T, access sdk.Access, script ...reply) *agent {
	t.Helper()
	a := &agent{agenttest.NewAgent(t, codex.Runtime{}, access, script...)}
	a.MCPScope = sdk.ProfileScope
	if output, err := exec.Command("git", "init", a.Dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return a
}

func (a *agent) config() string { return a.read(a.Home(".codex/config.toml")) }

// configure adds lines to the top of the user's configuration.
func (a *agent) configure(lines ...string) {
	a.Put(a.Home(".codex/config.toml"), strings.Join(lines, "\n")+"\n"+a.config())
}

// reconfigure replaces part of the user's configuration.
func (a *agent) reconfigure(from, to string) {
	a.T.Helper()
	if !strings.Contains(a.config(), from) {
		a.T.Fatalf("the configuration lacks %q", from)
	}
	a.Put(a.Home(".codex/config.toml"), strings.Replace(a.config(), from, to, 1))
}

// read returns "" for a file that is not there.
func (a *agent) read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func (a *agent) wantFiles(exist bool, paths ...string) {
	a.T.Helper()
	for _, path := range paths {
		if _, err := os.Stat(path); (err == nil) != exist {
			a.T.Errorf("%s: exists is %v, want %v; tool results: %s", path, !exist, exist, a.toolResults())
		}
	}
}

func (a *agent) call() outcome { return outcome{a.Call()} }

func (a *agent) toolResults() string {
	var body struct {
		Input []struct{ Output json.RawMessage }
	}
	_ = json.Unmarshal([]byte(a.LastRequest().Body), &body)
	var results []byte
	for _, item := range body.Input {
		results = append(results, item.Output...)
	}
	return string(results)
}

// wantSent says whether the latest request to the model should hold each text.
func (a *agent) wantSent(sent bool, texts ...string) {
	a.T.Helper()
	for _, text := range texts {
		if strings.Contains(a.LastRequest().Text, text) != sent {
			a.T.Errorf("%.100q: sent is %v, want %v; tool results: %s", text, !sent, sent, a.toolResults())
		}
	}
}

type outcome struct{ agenttest.Outcome }

func (o outcome) wantDone() outcome {
	o.T.Helper()
	if o.Err != nil || o.Text != done.Text {
		o.T.Fatalf("got %q, %v; want %q", o.Text, o.Err, done.Text)
	}
	return o
}

func (o outcome) wantFailure(kind sdk.FailureKind, message string) outcome {
	o.T.Helper()
	o.WantFailure(kind, message)
	return o
}

// unknown stands for a number of replies.
const unknown = -1

// wantCharged checks that the call was charged so many default replies.
func (o outcome) wantCharged(replies int64) outcome {
	o.T.Helper()
	usages := eventsOf[sdk.Usage](o)
	var input, output int64
	for _, usage := range usages {
		input, output = input+usage.InputTokens, output+usage.OutputTokens
		if known := usage.CostUSD != nil; known != (replies == 0) {
			o.T.Errorf("the cost is known: %v", known)
		}
	}
	if n := max(replies, 0); (len(usages) == 0) != (replies == unknown) || input != 1000*n || output != 100*n {
		o.T.Errorf("charged %+v; want %d replies", usages, replies)
	}
	return o
}

func (o outcome) wantEvent(want sdk.Event) outcome {
	o.T.Helper()
	if !slices.Contains(o.Events, want) {
		o.T.Errorf("no event %#v", want)
	}
	return o
}

func eventsOf[E sdk.Event](o outcome) []E { return agenttest.EventsOf[E](o.Events) }

func use(tool, input string) reply { return reply{Tool: tool, Input: json.RawMessage(input)} }

func write(path string) reply { return reply{Write: &standin.File{Path: path, Content: "written\n"}} }
