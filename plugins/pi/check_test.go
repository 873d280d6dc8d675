package pi_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/agenttest"
	"github.com/flow/flow/sdk"
)

func TestCheckReady(t *testing.T) {
	a := newAgent(t, sdk.Write)
	a.Env["GROQ_API_KEY"], a.Env["AWS_PROFILE"] = agenttest.Key, "default"
	a.Put(a.Work("file"), "")
	a.Env["XDG_CACHE_HOME"] = a.Work("file") // in which nothing can be stored
	health := a.Check()
	keys := []sdk.Variable{{Name: "GROQ_API_KEY", Credential: true}, {Name: agenttest.PiKeyVariable, Credential: true}}
	if health.Status != sdk.Ready || health.ToolVersion == "" || health.Model != agenttest.PiModel ||
		!health.Priced || health.Sandboxed || !slices.Equal(health.Variables, keys) {
		t.Errorf("got %+v", health)
	}
	a.wantFiles(false, a.config("sessions"))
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
