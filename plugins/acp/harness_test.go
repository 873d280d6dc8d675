package acp_test

import (
	"os"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/standin"
	"github.com/flow/flow/sdk"
)

// Each start of these CLIs takes seconds, so a test here shows several things in one call where it can.
// The tables in cmd/flow show what they have in common with the other runtimes.

var cache string // It holds the code that Node.js has compiled, for all the tests.

func TestMain(m *testing.M) {
	agenttest.ServeMCPIfAsked()
	os.Clearenv() // The CLIs inherit this environment, and must see only agenttest's.
	var err error
	if cache, err = os.MkdirTemp("", "flow-acp-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	m.Run()
}

type reply = standin.Reply

var done = reply{Text: "done"}

func newAgent(t *testing.T, runtime sdk.Runtime, access sdk.Access, script ...reply) *agenttest.Agent {
	t.Helper()
	a := agenttest.NewAgent(t, runtime, access, script...)
	a.Env["NODE_COMPILE_CACHE"] = cache
	return a
}

func wantDone(t *testing.T, o agenttest.Outcome) []sdk.Event {
	t.Helper()
	if o.Err != nil || o.Text != done.Text {
		t.Fatalf("the call ended with %q, %v", o.Text, o.Err)
	}
	return o.Events
}

func wantUnusable(t *testing.T, health sdk.Health, problem string) {
	t.Helper()
	if health.Status != sdk.Unusable || !strings.Contains(health.Problem, problem) || health.ToolVersion == "" {
		t.Errorf("the check found %+v, want it unusable for %q", health, problem)
	}
}

// spent adds up a call's usage. It is whole unless the call has said that an unknown amount was spent.
func spent(events []sdk.Event) (inputTokens int64, costUSD float64, whole bool) {
	whole = true
	for _, usage := range agenttest.EventsOf[sdk.Usage](events) {
		inputTokens, whole = inputTokens+usage.InputTokens, whole && usage != sdk.Usage{}
		if usage.CostUSD != nil {
			costUSD += *usage.CostUSD
		}
	}
	return inputTokens, costUSD, whole
}
