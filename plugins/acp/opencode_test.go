package acp_test

import (
	"math"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/standin"
	"github.com/flow/flow/plugins/acp"
	"github.com/flow/flow/sdk"
)

func TestOpenCodeResultsAndPassword(t *testing.T) {
	a := newAgent(t, acp.OpenCode(), sdk.Full,
		reply{Shell: `echo "oops $OPENCODE_SERVER_PASSWORD."; exit 3`},
		reply{Write: &standin.File{Path: "a.txt", Content: "written\n"}},
		reply{Tool: "edit", Input: []byte(`{"filePath": "a.txt", "oldString": "written", "newString": "edited"}`)})
	asked := a.Home("asked")
	a.Server.Add(reply{Text: "done", After: asked})
	a.Put(a.Home("bin/opencode"), "#!/bin/sh\necho \"$5\" >~/port\nexec "+
		sdk.ShellQuote(agenttest.NodeModules()+"/.bin/opencode")+` "$@"`)
	a.Env["PATH"] = a.Home("bin") + ":" + a.Env["PATH"]
	a.Watch = func(event sdk.Event) bool {
		if _, ok := event.(sdk.Configuration); ok {
			defer a.Put(asked, "")
			port, _ := os.ReadFile(a.Home("port"))
			response, err := http.Get("http://127.0.0.1:" + strings.TrimSpace(string(port)) + "/config")
			if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusUnauthorized {
				t.Errorf("without the password, its server answers %v, %v", response, err)
			}
		}
		return false
	}
	agenttest.WantResults(t, wantDone(t, a.Call()))
	if !strings.Contains(a.LastRequest().Text, "oops .") {
		t.Error("a command has the server's password")
	}
	a.WantNotSent("reasoning_effort")
}

// Over ACP alone, the subagent's questions would hang the turn, and its cost would be missing.
func TestOpenCodeSubagentAndRules(t *testing.T) {
	write := func(path string) reply { return reply{Subagent: true, Write: &standin.File{Path: path, Content: "x"}} }
	a := newAgent(t, acp.OpenCode(), sdk.Write,
		reply{Tool: "task", Input: []byte(`{"description": "edit", "prompt": "Edit.", "subagent_type": "general"}`)},
		write("allowed"), write("link/planted"), reply{Subagent: true, Text: "tried"},
		reply{Write: &standin.File{Path: "own.key", Content: "x"}}, done)
	a.Env["OPENCODE_CONFIG_CONTENT"] = `{"permission": {"edit": {"*.key": "deny"}}}`
	if err := os.Symlink(a.Home(".config"), a.Work("link")); err != nil {
		t.Fatal(err)
	}
	events := wantDone(t, a.Call())
	for path, want := range map[string]bool{"allowed": true, "link/planted": false, "own.key": false} {
		if _, err := os.Stat(a.Work(path)); (err == nil) != want {
			t.Errorf("of %s, stat says %v", path, err)
		}
	}
	if refusals := agenttest.EventsOf[sdk.Refusal](events); len(refusals) != 2 {
		t.Errorf("the refusals are %v", refusals)
	}
	if tokens, cost, whole := spent(events); tokens != 6000 || math.Abs(cost-6*0.0045) > 1e-9 || !whole {
		t.Errorf("it counts %d tokens and $%v, whole: %v", tokens, cost, whole)
	}
}

func TestOpenCodeStopsAnEndlessRepeat(t *testing.T) {
	a := newAgent(t, acp.OpenCode(), sdk.Full, reply{Shell: "true"}, reply{Text: "half", Unfinished: true, Times: -1})
	o := a.Call()
	o.WantFailure(sdk.Passing, "broke off")
	if tokens, _, whole := spent(o.Events); tokens != 1000 || whole {
		t.Errorf("it counts %d tokens, whole: %v", tokens, whole)
	}
}

func TestOpenCodeTakesNoOtherModel(t *testing.T) {
	a := newAgent(t, acp.OpenCode(), sdk.Read)
	a.Env["OPENCODE_CONFIG_CONTENT"] = `{"model": "standin/pricd"}`
	wantUnusable(t, a.Check(), `no model "standin/pricd"`)

	a.Model = agenttest.PiUnpricedModel
	health := a.Check()
	if health.Status != sdk.Ready || health.Priced || !health.Lacks.Images ||
		!slices.Contains(health.Variables, sdk.Variable{Name: agenttest.PiKeyVariable, Credential: true}) {
		t.Errorf("the check found %+v", health)
	}

	a.Model, a.Env["OPENCODE_CONFIG_CONTENT"] = "", `{"enabled_providers": ["opencode"]}`
	delete(a.Env, "OPENCODE_MODELS_PATH")
	a.Put(a.Home(".config/opencode/opencode.json"), "{}")
	wantUnusable(t, a.Check(), "a free one that it hosts")
}

func TestOpenCodeRefusesToReadBesidePlugins(t *testing.T) {
	a := newAgent(t, acp.OpenCode(), sdk.Read)
	a.Put(a.Work(".opencode/plugins/p.js"), "")
	wantUnusable(t, a.Check(), ".opencode/plugins")
}

// OpenCode stands for any agent here. Its cost is a running total that outlives the process.
func TestPlainChargesEachCallItsOwnCost(t *testing.T) {
	t.Parallel()
	server := standin.Start(done, reply{Match: "done", Text: "done"})
	defer server.Close()
	request := sdk.Request{Prompt: "/compact", Settings: sdk.Settings{
		Dir: t.TempDir(), Access: sdk.Full, Effort: "high", Env: map[string]string{},
		Options: []byte(`{"run": ["opencode", "acp"], "priced": true}`),
	}}
	for _, entry := range append(agenttest.Env(t, "opencode", server.URL), "OPENCODE_SERVER_PASSWORD="+agenttest.Key,
		`OPENCODE_CONFIG_CONTENT={"agent": {"title": {"disable": true}}}`) {
		name, value, _ := strings.Cut(entry, "=")
		request.Env[name] = value
	}
	for range 2 {
		var cost float64
		answer, err := acp.Plain().Call(t.Context(), request, func(event sdk.Event) {
			if usage, ok := event.(sdk.Usage); ok && usage.CostUSD != nil {
				cost, request.Conversation = cost+*usage.CostUSD, usage.Conversation
			}
		})
		if err != nil || answer.Text != "done" || math.Abs(cost-0.0045) > 1e-9 {
			t.Fatalf("the call ended with %q, %v, and has cost $%v", answer.Text, err, cost)
		}
	}
	if !strings.Contains(server.Requests()[1].Text, "reasoning_effort\nhigh") {
		t.Error("the effort did not reach the model")
	}
}
