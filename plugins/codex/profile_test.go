package codex_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/sdk"
)

func lookup(server, name string) reply {
	return use("mcp__"+server+"__"+agenttest.MCPTool, fmt.Sprintf(`{"name": %q}`, name))
}

// wantInNoFile searches all the folders of the test.
func (a *agent) wantInNoFile(secret string) {
	a.T.Helper()
	err := filepath.WalkDir(filepath.Dir(a.Dir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(a.read(path), secret) {
			a.T.Errorf("%s holds %q", path, secret)
		}
		return err
	})
	if err != nil {
		a.T.Error(err)
	}
}

func TestMCPServers(t *testing.T) {
	a := newAgent(t, sdk.Read, lookup("local", "SHOWN"), lookup("remote", "X-Shown"), reply{Shell: "true"}, done)
	remote := httptest.NewServer(http.HandlerFunc(agenttest.MCPHandler))
	defer remote.Close()
	a.Env["TOKEN"] = "hidden-value"
	a.MCPServers = []sdk.MCPServer{
		{Name: "local", Run: agenttest.MCPCommand(), Env: map[string]string{"SHOWN": "${one}", "KEY": "hidden-value"}},
		{Name: "remote", URL: remote.URL, Headers: map[string]string{"X-Shown": "two", "Authorization": "hidden-value"}},
	}
	o := a.call().wantDone().wantEvent(sdk.ToolUse{Tool: "mcp__local__lookup"})
	a.wantSent(true, "SHOWN is ${one}.", "X-Shown is two.")
	a.wantInNoFile("hidden-value")
	a.wantInNoFile(agenttest.Key)
	if configurations := eventsOf[sdk.Configuration](o); len(configurations[len(configurations)-1].MCPServers) != 2 {
		t.Errorf("configurations: %+v", configurations)
	}

	for _, broken := range []sdk.MCPServer{
		{Name: "local", Run: []string{"false"}},
		{Name: "remote", URL: a.Server.URL},
	} {
		a.MCPServers = []sdk.MCPServer{broken}
		a.call().wantFailure(sdk.Other, broken.Name).wantCharged(0)
	}
}

func TestMCPScope(t *testing.T) {
	a := newAgent(t, sdk.Full, lookup("own", "WHOSE"), done)
	run := agenttest.MCPCommand()
	a.configure(fmt.Sprintf(`mcp_servers.own = { command = %q, args = [%q], env.WHOSE = "the user's", required = true }`,
		run[0], run[1]))
	a.call().wantDone()
	a.wantSent(false, "WHOSE is")

	a.MCPServers = []sdk.MCPServer{{Name: "own", Run: run}}
	a.Server.Add(lookup("own_flow", "WHOSE"), done)
	a.call().wantDone()
	a.wantSent(true, "WHOSE is .")

	a.MCPScope, a.MCPServers = sdk.MachineScope, nil
	a.Server.Add(lookup("own", "WHOSE"), done)
	a.call().wantDone()
	a.wantSent(true, "WHOSE is the user's.")

	a.Access = sdk.Write
	a.Server.Add(lookup("own", "WHOSE"), done)
	a.call().wantDone().wantEvent(sdk.Refusal{Tool: "mcp__own__lookup"})
}

func TestSkills(t *testing.T) {
	a := newAgent(t, sdk.Read, done)
	a.call().wantDone() // a later stage of the conversation brings the skill

	file := a.Put(filepath.Join(t.TempDir(), "SKILL.md"), "---\nname: tidy-up\ndescription: Tidies.\n---\nSweep first.")
	a.Skills = []string{filepath.Dir(file)}
	a.Server.Add(reply{Shell: "cat " + file}, done)
	o := a.call().wantDone()
	a.wantSent(true, "tidy-up", "Sweep first.")
	a.wantFiles(false, a.Work(".agents"), a.Work(".codex"), a.Home(".agents"))
	if skills := eventsOf[sdk.Configuration](o)[0].Skills; !slices.Equal(skills, []string{"tidy-up"}) {
		t.Errorf("skills: %v", skills)
	}

	a.Put(file, "No front matter.")
	a.call().wantFailure(sdk.Other, "frontmatter").wantCharged(0)
}
