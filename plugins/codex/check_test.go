package codex_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/sdk"
)

func TestCheckOfAWorkingSetup(t *testing.T) {
	a := newAgent(t, sdk.Write)
	a.Effort = "high"
	a.reconfigure("env_key", `env_http_headers = { Api-Key = "GATE", X-Team = "TEAM" }`+"\nenv_key")
	h := a.Check()
	want := []sdk.Variable{{Name: "STANDIN_API_KEY", Credential: true}, {Name: "GATE", Credential: true}, {Name: "TEAM"}}
	if h.Status != sdk.Ready || h.ToolVersion == "" || h.Model != "gpt-5.5" || h.Priced || !h.Sandboxed ||
		!slices.Equal(h.Variables, want) {
		t.Errorf("got %+v", h)
	}

	a.reconfigure(`model = "gpt-5.5"`, "")
	a.Server.Add(done)
	if checked, used := a.Check().Model, eventsOf[sdk.Configuration](a.call().wantDone())[0].Model; checked != used {
		t.Errorf("the check named the model %q, and the call used %q", checked, used)
	}
}

func TestCheckRefuses(t *testing.T) {
	for want, change := range map[string]func(*agent){
		"npm install":         func(a *agent) { a.Env["PATH"] = a.Dir },
		"git init":            func(a *agent) { a.Dir = a.FilesDir },
		"set STANDIN_API_KEY": func(a *agent) { delete(a.Env, "STANDIN_API_KEY") },
		"config.toml":         func(a *agent) { a.configure("not TOML") },
		"no effort":           func(a *agent) { a.Effort = "heroic" },
		"no SKILL.md":         func(a *agent) { a.Skills = []string{a.Dir} },
		"machine's MCP":       func(a *agent) { a.MCPScope = sdk.MachineScope },
		"need access":         func(a *agent) { a.Options = json.RawMessage(`{"writable": ["."]}`) },
		"takes folders":       func(a *agent) { a.Access, a.Options = sdk.Write, []byte(`{"writable": [".git/HEAD"]}`) },
		"network off":         func(a *agent) { a.Access, a.Options = sdk.Full, json.RawMessage(`{"network": false}`) },
	} {
		t.Run(want, func(t *testing.T) {
			a := newAgent(t, sdk.Read)
			change(a)
			if h := a.Check(); h.Status == sdk.Ready || !strings.Contains(h.Problem+h.Remedy, want) {
				t.Errorf("got %+v", h)
			}
		})
	}
}

func TestCheckTriesTheSandbox(t *testing.T) {
	a := newAgent(t, sdk.Write)
	if runtime.GOOS != "linux" {
		t.Skip("only Linux uses bubblewrap")
	}
	broken := a.Put(a.Home("bin/bwrap"), "#!/bin/sh\n"+
		`[ "$1" = --help ] && echo --argv0 --perms --as-pid-1 --ro-bind-fd && exit; echo no namespaces >&2; exit 1`)
	a.Env["PATH"] = filepath.Dir(broken) + ":" + a.Env["PATH"]
	if h := a.Check(); h.Status != sdk.Unusable || h.Sandboxed || !strings.Contains(h.Problem, "no namespaces") {
		t.Errorf("got %+v", h)
	}
	if a.Access = sdk.Full; a.Check().Status != sdk.Ready {
		t.Error("full access needs no sandbox")
	}
}

func TestSigningInToOpenAI(t *testing.T) {
	a := newAgent(t, sdk.Read, done, done)
	a.reconfigure(`model_provider = "standin"`, fmt.Sprintf(`openai_base_url = "%s/v1"`, a.Server.URL))
	if h := a.Check(); h.Status != sdk.Unusable || !strings.Contains(h.Remedy, "codex login") {
		t.Errorf("got %+v", h)
	}
	a.call().wantFailure(sdk.Auth, "not signed in").wantCharged(0)

	const stored = `{"OPENAI_API_KEY": "stored-dummy-key"}`
	a.Put(a.Home(".codex/auth.json"), stored)
	for _, key := range []string{"stored-dummy-key", agenttest.Key} {
		if h := a.Check(); h.Status != sdk.Ready {
			t.Errorf("got %+v", h)
		}
		a.call().wantDone()
		if got := a.LastRequest().Header.Get("Authorization"); got != "Bearer "+key {
			t.Errorf("sent %q, want the key %q", got, key)
		}
		a.Env["CODEX_API_KEY"] = agenttest.Key
	}
	a.wantInNoFile(agenttest.Key)
	if got := a.read(a.Home(".codex/auth.json")); got != stored {
		t.Errorf("the stored credentials became %q", got)
	}
}
