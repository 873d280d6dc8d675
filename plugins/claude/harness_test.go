package claude_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/standin"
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

type agent struct{ *agenttest.Agent }

// newAgent also makes the test parallel.
func newAgent(t *testing.T, access sdk.Access, script ...reply) *agent {
	t.Helper()
	a := &agent{agenttest.NewAgent(t, claude.Runtime{}, access, script...)}
	a.Model = model
	return a
}

func (a *agent) call() outcome { return outcome{a.Call()} }

func (a *agent) callUntil(stop func() bool) outcome { return outcome{a.CallUntil(stop)} }

func (a *agent) wantSent(texts ...string) {
	a.T.Helper()
	for _, text := range texts {
		if sent := a.LastRequest().Text; !strings.Contains(sent, text) {
			_, results, _ := strings.Cut(sent, "tool_result")
			a.T.Errorf("the model was not sent %.200q; its tool results begin %.600q", text, results)
		}
	}
}

type outcome struct{ agenttest.Outcome }

func (o outcome) wantText(want string) outcome {
	o.T.Helper()
	if o.Err != nil || o.Text != want || o.Output != nil {
		o.T.Fatalf("got text %q, output %s, error %v; want only the text %q", o.Text, o.Output, o.Err, want)
	}
	return o
}

func (o outcome) wantOutput(want string) outcome {
	o.T.Helper()
	if o.Err != nil || string(o.Output) != want {
		o.T.Fatalf("got output %s, error %v; want %s", o.Output, o.Err, want)
	}
	return o
}

// wantCharged checks that the call cost exactly so many default replies.
func (o outcome) wantCharged(replies int) {
	o.T.Helper()
	usages := eventsOf[sdk.Usage](o)
	var cost float64
	var tokens int64
	for _, usage := range usages {
		if usage.CostUSD == nil {
			o.T.Fatal("the cost is unknown")
		}
		cost, tokens = cost+*usage.CostUSD, tokens+usage.InputTokens+usage.OutputTokens
	}
	if len(usages) == 0 || math.Abs(cost-float64(replies)*replyCost) > 1e-9 || tokens != int64(replies)*1100 {
		o.T.Errorf("charged $%v and %d tokens in %d events; want %d replies", cost, tokens, len(usages), replies)
	}
}

func (o outcome) wantEvent(want sdk.Event) {
	o.T.Helper()
	if !slices.Contains(o.Events, want) {
		o.T.Errorf("no event %#v", want)
	}
}

func eventsOf[E sdk.Event](o outcome) []E { return agenttest.EventsOf[E](o.Events) }

func use(tool, input string) reply { return reply{Tool: tool, Input: json.RawMessage(input)} }

func delegate(subagent string) reply {
	return use("Agent", `{"description": "help", "prompt": "Help.", "subagent_type": "`+subagent+`"}`)
}

func write(path string) reply { return reply{Write: &standin.File{Path: path, Content: "written"}} }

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
