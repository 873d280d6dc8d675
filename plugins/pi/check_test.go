package pi_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/sdk"
)

func TestCheckReady(t *testing.T) {
	a := newAgent(t, sdk.Write)
	a.Env["GROQ_API_KEY"], a.Env["AWS_PROFILE"] = agenttest.Key, "default"
	if err := os.Remove(a.config("flow")); err != nil {
		t.Fatal(err)
	}
	a.Put(a.config("flow"), "") // in which nothing can be stored
	health := a.Check()
	keys := []sdk.Variable{{Name: "GROQ_API_KEY", Credential: true}, {Name: agenttest.PiKeyVariable, Credential: true}}
	if health.Status != sdk.Ready || health.ToolVersion == "" || health.Model != agenttest.PiModel ||
		!health.Priced || health.Sandboxed || !slices.Equal(health.Variables, keys) {
		t.Errorf("got %+v", health)
	}
	a.wantFiles(false, a.config("sessions"))
}

func TestCheckNamesTheKeysInHeaders(t *testing.T) {
	a := newAgent(t, sdk.Write)
	provider := `{"baseUrl": "` + a.Server.URL + `/v1", "api": "openai-completions", "apiKey": "none", `
	a.Put(a.config("models.json"), `{"providers": {"standin": `+provider+`
		// Pi allows comments.
		"headers": {"Authorization": "Bearer ${GATE}", "X-Team": "$TEAM", "X-Price": "$$FIVE", "X-From": "$HOME"},
		"models": [{"id": "priced", "headers": {"X-Route": "$ROUTE"}}],
	}}}`)
	a.Put(a.config("mcp.json"), `{"mcpServers": {"a": {"url": "`+a.Server.URL+`", "headers": {"X-Key": "${TRACKER}"}}}}`)
	a.extend(`pi.registerProvider("other", ` + provider + `headers: {"X-Key": "$OTHER"}, models: [{id: "a", name: "a",
		input: ["text"], cost: {input: 0, output: 0, cacheRead: 0, cacheWrite: 0}, contextWindow: 9999, maxTokens: 99}]})`)
	a.Env["GATE"], a.Env["TEAM"], a.Env["ROUTE"] = "open-sesame", "infrastructure", agenttest.Key
	want := []sdk.Variable{
		{Name: "GATE", Credential: true}, {Name: "HOME"}, {Name: "OTHER", Credential: true},
		{Name: "ROUTE", Credential: true}, {Name: "TEAM"}, {Name: "TRACKER", Credential: true},
	}
	if health := a.Check(); health.Status != sdk.Ready || !slices.Equal(health.Variables, want) {
		t.Errorf("got %+v", health)
	}
}

func TestCheckAbsent(t *testing.T) {
	a := newAgent(t, sdk.Read)
	a.Env["PATH"] = a.Dir
	if health := a.Check(); health.Status != sdk.Absent || !strings.Contains(health.Remedy, "npm install") {
		t.Errorf("got %+v", health)
	}
}

func TestOtherProviderIsNotUsedForWantOfAKey(t *testing.T) {
	a := newAgent(t, sdk.Read, done)
	a.set(`"defaultProvider": "groq", "defaultModel": "any"`)
	if health := a.Check(); health.Status != sdk.Unusable || !strings.Contains(health.Remedy, "/login") {
		t.Errorf("got %+v", health)
	}
	a.call().wantFailure(sdk.Auth, "groq/any").wantCharged(0)
	a.wantRequests(0)
}

func TestRefusedSettings(t *testing.T) {
	options := func(text string) func(*agent) { return func(a *agent) { a.Options = json.RawMessage(text) } }
	for problem, change := range map[string]func(*agent){
		"in place of standin/unpr": func(a *agent) { a.Model = "standin/unpr" },
		"not found":                func(a *agent) { a.Model = "nowhere/zzzzzz" },
		"high in place of xhigh":   func(a *agent) { a.Effort = "xhigh" },
		"is not one of":            func(a *agent) { a.Effort = "great" },
		"machine's MCP servers":    func(a *agent) { a.MCPScope = sdk.MachineScope },
		"cannot have the tool":     options(`{"tools": ["bash"]}`),
		`no tool named "*"`:        options(`{"tools": ["*"]}`),
		"extension is missing":     options(`{"extensions": ["npm:name"]}`),
		"not signed in to standin": func(a *agent) {
			a.Model = agenttest.PiModel
			delete(a.Env, agenttest.PiKeyVariable)
		},
		"did not load the skill": func(a *agent) {
			a.Put(a.Work("bare/SKILL.md"), "No front matter.")
			a.Skills = []string{a.Work("bare")}
		},
		"Failed to load extension": func(a *agent) {
			a.Put(a.Work("broken.ts"), "export default (")
			a.Options = json.RawMessage(`{"extensions": ["broken.ts"]}`)
		},
		"no start": func(a *agent) {
			a.Put(a.Work("late.ts"), `export default (pi) => pi.on("session_start", () => { throw Error("no start") })`)
			a.Options = json.RawMessage(`{"extensions": ["late.ts"]}`)
		},
	} {
		t.Run(problem, func(t *testing.T) {
			a := newAgent(t, sdk.Read, done)
			change(a)
			if health := a.Check(); health.Status != sdk.Unusable || !strings.Contains(health.Problem, problem) {
				t.Errorf("got %+v", health)
			}
		})
	}
}

func TestCallRefusesALooseMatch(t *testing.T) {
	a := newAgent(t, sdk.Read, done)
	a.Model = "standin/unpr"
	a.call().wantFailure(sdk.Other, "in place of").wantCharged(0)
	a.wantRequests(0)
}
