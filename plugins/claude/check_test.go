package claude_test

import (
	"cmp"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/sdk"
)

func TestCheckKnowsTheModelAndWhetherItIsPriced(t *testing.T) {
	for name, c := range map[string]struct {
		model, opus, want string
		priced            bool
	}{
		"default":         {want: "claude-", priced: true},
		"alias":           {model: "sonnet", want: "claude-sonnet-", priced: true},
		"older":           {model: "claude-haiku-4-5", want: "claude-haiku-4-5", priced: true},
		"unknown":         {model: "claude-opus-9-9", want: "claude-opus-9-9"},
		"repointed alias": {model: "opus", opus: "home-made", want: "home-made"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, sdk.Read)
			a.Model, a.Env["ANTHROPIC_DEFAULT_OPUS_MODEL"] = c.model, c.opus
			a.Options = []byte(`{"tools": ["Read", "Agent"], "setting_sources": []}`)
			h := a.Check()
			if h.Status != sdk.Ready || h.ToolVersion == "" || !strings.HasPrefix(h.Model, c.want) || h.Priced != c.priced {
				t.Errorf("health: %+v", h)
			}
		})
	}
}

// The CLI's own account of a call says whether the check was right.
func TestPinnedModelIsPricedIfTheCLIKnowsIt(t *testing.T) {
	const (
		bedrock = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
		vertex  = "claude-sonnet-4-5@20250929"
		opus    = "ANTHROPIC_DEFAULT_OPUS_MODEL"
		sonnet  = "ANTHROPIC_DEFAULT_SONNET_MODEL"
		custom  = "ANTHROPIC_CUSTOM_MODEL_OPTION"
	)
	type env = map[string]string
	for name, c := range map[string]struct {
		model, settings string
		env             env
		priced          bool
	}{
		"the default":     {env: env{opus: "claude-opus-4-6"}, priced: true},
		"as on Bedrock":   {model: "sonnet", env: env{sonnet: bedrock}, priced: true},
		"as on Vertex":    {env: env{"ANTHROPIC_MODEL": vertex}, priced: true},
		"with a label":    {model: "sonnet", env: env{sonnet: vertex, sonnet + "_NAME": "Ours"}, priced: true},
		"in the settings": {model: "sonnet", settings: `{"env": {"` + sonnet + `": "` + bedrock + `"}}`, priced: true},
		"custom option":   {model: bedrock, env: env{custom: bedrock, custom + "_NAME": "Ours"}, priced: true},

		"unknown default": {env: env{opus: "claude-opus-9-9"}},
		"unknown with a label": {
			model: "sonnet", env: env{sonnet: "home-made", sonnet + "_NAME": "Sonnet 4.5", sonnet + "_DESCRIPTION": "Ours"},
		},
		"unknown custom option": {
			model: "home-made", env: env{custom: "home-made", custom + "_NAME": "Ours", custom + "_DESCRIPTION": "Ours"},
		},
		"unknown in the picker": {
			model: "home-made", settings: `{"modelPicker": {"options": [{"model": "home-made", "label": "Ours"}]}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, sdk.Read, reply{Text: "done"})
			a.Model = c.model
			maps.Copy(a.Env, c.env)
			a.Put(a.Home(".claude/settings.json"), cmp.Or(c.settings, "{}"))
			h := a.Check()
			charged := eventsOf[sdk.Usage](a.call().wantText("done"))[0].CostUSD != nil
			if h.Status != sdk.Ready || h.Priced != c.priced || charged != c.priced {
				t.Errorf("the call has a cost: %v; health: %+v", charged, h)
			}
		})
	}
}

func TestCheckRefuses(t *testing.T) {
	options := func(text string) func(*agent) { return func(a *agent) { a.Options = []byte(text) } }
	for problem, arrange := range map[string]func(*agent){
		"not signed in":             func(a *agent) { delete(a.Env, "ANTHROPIC_API_KEY") },
		`"great" is not one of`:     func(a *agent) { a.Effort = "great" },
		"takes no effort":           func(a *agent) { a.Model, a.Effort = "claude-haiku-4-5", "low" },
		"high in place of xhigh":    func(a *agent) { a.Effort = "xhigh" },
		"has no SKILL.md":           func(a *agent) { a.Skills = []string{a.Dir} },
		"machine's MCP servers":     func(a *agent) { a.MCPScope = sdk.MachineScope },
		"cannot have the tool Bash": options(`{"tools": ["Read", "Bash"]}`),
		"cannot have the tool Edit": options(`{"setting_sources": [],
			"subagents": {"a": {"description": "A.", "prompt": "A.", "tools": ["Edit"]}}}`),
		"moves the work":      func(a *agent) { a.Access, a.Options = sdk.Full, []byte(`{"tools": ["EnterWorktree"]}`) },
		"subagents only with": options(`{"tools": ["Agent"]}`),
		"would expand": func(a *agent) {
			a.MCPServers = []sdk.MCPServer{{Name: "a", URL: a.Server.URL, Headers: map[string]string{"A": "${HOME}"}}}
		},
		"has no description":  func(a *agent) { a.Skills = []string{filepath.Dir(a.Put(a.Work("SKILL.md"), "Text."))} },
		"needs a description": options(`{"subagents": {"a": {"description": "", "prompt": "A."}}}`),
		`no tool named "Bsah"`: func(a *agent) {
			a.Access, a.Options = sdk.Write, []byte(`{"tools": ["Read", "Bsah"]}`)
		},
		"in place of " + model: func(a *agent) {
			a.Put(a.Home(".claude/settings.json"), `{"availableModels": ["haiku"]}`)
		},
		"2.1.5 is older than": func(a *agent) {
			a.Env["PATH"] = filepath.Dir(a.Put(a.Home("bin/claude"), "#!/bin/sh\necho '2.1.5 (Claude Code)'\n"))
		},
	} {
		t.Run(problem, func(t *testing.T) {
			a := newAgent(t, sdk.Read)
			arrange(a)
			if h := a.Check(); h.Status != sdk.Unusable || !strings.Contains(h.Problem, problem) || h.Remedy == "" {
				t.Errorf("health: %+v", h)
			}
		})
	}
}

func TestCheckWithoutTheCLI(t *testing.T) {
	a := newAgent(t, sdk.Write)
	a.Env["PATH"] = a.Dir
	if h := a.Check(); h.Status != sdk.Absent || !strings.Contains(h.Remedy, "npm install") {
		t.Errorf("health: %+v", h)
	}
}
