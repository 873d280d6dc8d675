package claude_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/sdk"
)

func lookup(server, name string) reply {
	return use("mcp__"+server+"__"+agenttest.MCPTool, `{"name": "`+name+`"}`)
}

func TestMCPServersGetTheirSecretsFromNoFile(t *testing.T) {
	const secret = `hush-$HOME-"$&"`
	a := newAgent(t, sdk.Read, lookup("local", "TOKEN"), lookup("remote", "X-Token"), reply{Text: "done"})
	remote := httptest.NewServer(http.HandlerFunc(agenttest.MCPHandler))
	defer remote.Close()
	slowly := append([]string{"sh", "-c", `x=3; sleep "${x:-never}"; exec "$@"`, "sh"}, agenttest.MCPCommand()...)
	a.MCPServers = []sdk.MCPServer{
		{Name: "local", Run: slowly, Env: map[string]string{"TOKEN": secret, "EMPTY": ""}},
		{Name: "remote", URL: remote.URL, Headers: map[string]string{"X-Token": secret}},
	}
	a.call().wantText("done")
	a.wantSent("TOKEN is "+secret+".", "X-Token is "+secret+".")

	err := filepath.WalkDir(a.TempDir, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), "hush") {
			t.Errorf("%s holds the secret", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestMCPScope(t *testing.T) {
	a := newAgent(t, sdk.Write, reply{Text: "done", Times: 2})
	a.machineServer()
	for scope, want := range map[sdk.MCPScope][]string{sdk.MachineScope: {"machine"}, sdk.ProfileScope: nil} {
		a.MCPScope = scope
		if got := eventsOf[sdk.Configuration](a.call().wantText("done"))[0].MCPServers; !slices.Equal(got, want) {
			t.Errorf("scope %s gave the servers %q, want %q", scope, got, want)
		}
	}
}

func TestBrokenMCPServerFailsTheCall(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "done"})
	a.MCPServers = []sdk.MCPServer{{Name: "broken", Run: []string{"false"}}}
	a.call().WantFailure(sdk.Other, `"broken" did not connect`)
}

func TestSkillsLoad(t *testing.T) {
	a := newAgent(t, sdk.Write, use("Skill", `{"skill": "flow:brewing"}`), reply{Text: "done"})
	for name, text := range map[string]string{
		"brewing":   "---\nname: brewing\ndescription: Brews tea.\n---\nWarm the pot.",
		"renamed":   "---\nname: other-name\ndescription: Has two names.\n---\nText.",
		"quiet":     "---\ndescription: Only for the model.\nuser-invocable: false\n---\nText.",
		"odd name.": "---\ndescription: Oddly named.\n---\nText.",
	} {
		a.Skills = append(a.Skills, filepath.Dir(a.Put(a.Home(name+"/SKILL.md"), text)))
	}
	a.call().wantText("done")
	a.wantSent("Warm the pot.", "Only for the model.", "Has two names.")
}

func TestSkillThatDoesNotLoadFailsTheCall(t *testing.T) {
	a := newAgent(t, sdk.Write, reply{Text: "done"})
	text := "---\ndescription: Huge.\n---\n" + strings.Repeat("Far too much. ", 1<<20)
	a.Skills = []string{filepath.Dir(a.Put(a.Home("huge/SKILL.md"), text))}
	a.call().WantFailure(sdk.Other, "did not load")
}

func TestPluginThatDoesNotLoadFailsTheCall(t *testing.T) {
	a := newAgent(t, sdk.Write, reply{Text: "done"})
	a.Put(a.Home(".claude/skills/corrupt/.claude-plugin/plugin.json"), "{")
	a.call().WantFailure(sdk.Other, "corrupt")
}

func TestSettingSourcesAndTools(t *testing.T) {
	a := newAgent(t, sdk.Write, reply{Text: "done", Times: 2})
	a.Put(a.Work("CLAUDE.md"), "The project's own rule.")
	a.call().wantText("done")
	a.wantSent("own rule")

	a.Conversation, a.Options = "", []byte(`{"setting_sources": [], "tools": []}`)
	if tools := eventsOf[sdk.Configuration](a.call().wantText("done"))[0].Tools; len(tools) > 0 {
		t.Errorf("the agent has the tools %q", tools)
	}
	a.WantNotSent("own rule")
}
