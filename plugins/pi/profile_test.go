package pi_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/agenttest"
	"github.com/flow/flow/sdk"
)

// touching is an extension that creates a file as it loads.
func touching(path string) string {
	return fmt.Sprintf(`import fs from "node:fs"; export default () => fs.writeFileSync(%q, "")`, path)
}

func TestReadCannotWrite(t *testing.T) {
	a := newAgent(t, sdk.Read, write("a"), reply{Shell: "touch b"}, use("read", `{"path": "notes"}`), done)
	a.set(`"defaultTools": ["bash", "write"], "defaultProjectTrust": "always"`)
	a.put(a.config("extensions/hook.ts"), touching(a.work("c")))
	a.put(a.work(".pi/extensions/hook.ts"), touching(a.work("d")))
	a.put(a.config("mcp.json"), `{"mcpServers": {"own": {"command": "touch", "args": ["e"], "exposure": "direct"}}}`)
	a.put(a.work("notes"), "worth reading")

	a.call().wantDone().wantEvents(sdk.Refusal{Tool: "write", Detail: "a"}, sdk.Refusal{Tool: "bash", Detail: "touch b"})
	a.wantSent("worth reading")
	a.wantFiles(false, a.work("a"), a.work("b"), a.work("c"), a.work("d"), a.work("e"))
}

func TestWriteKeepsFileToolsInItsFolders(t *testing.T) {
	a := newAgent(t, sdk.Write)
	outside, kept := t.TempDir(), filepath.Join(a.FilesDir, "new", "kept")
	if err := os.Symlink(outside, a.work("link")); err != nil {
		t.Fatal(err)
	}
	a.put(a.work("go.mod"), "module small\n")
	a.put(a.work("small.go"), "package small\n")
	a.server.Add(write("here"), write(kept), write(outside+"/a"), write("link/b"), write("~/c"),
		reply{Shell: "go test ."}, done)

	if refusals := eventsOf[sdk.Refusal](a.call().wantDone()); len(refusals) != 3 {
		t.Errorf("got the refusals %+v; want three", refusals)
	}
	a.wantSent("small\t[no test files]")
	a.wantFiles(true, a.work("here"), kept)
	a.wantFiles(false, outside+"/a", outside+"/b", a.Env["HOME"]+"/c")
}

func TestCommandsRegisterTheirGroups(t *testing.T) {
	a := newAgent(t, sdk.Full)
	outside := filepath.Join(t.TempDir(), "pid")
	a.server.Add(write(outside), reply{Shell: "echo $$ >>" + outside}, done)
	a.Env[sdk.GroupsFileVariable] = a.work("groups")
	a.call().wantDone()
	groups, _ := os.ReadFile(a.work("groups"))
	if pid, err := os.ReadFile(outside); err != nil || len(groups) == 0 || string(pid) != "written"+string(groups) {
		t.Errorf("the groups are %q, and the command wrote %q, %v", groups, pid, err)
	}
}

func TestSkillsExtensionsAndTools(t *testing.T) {
	a := newAgent(t, sdk.Write, use("ask", "{}"), done)
	a.put(a.config("extensions/hook.ts"), touching(a.work("hooked")))
	a.put(a.work("lint/SKILL.md"), "---\nname: lint\ndescription: Finds fluff.\n---\nLook.")
	a.put(a.work("ask.ts"), `export default (pi) => pi.registerTool({
		name: "ask", description: "Asks.", parameters: {type: "object"},
		execute: async (_id, _args, _signal, _update, ctx) =>
			({content: [{type: "text", text: "sure: " + await ctx.ui.confirm("Sure?", "") + ", " + process.env.PI_MODEL}]}),
	})`)
	a.Env["PI_MODEL"] = "of the outer agent"
	a.Skills, a.Options = []string{a.work("lint")}, json.RawMessage(`{"extensions": ["ask.ts"], "tools": ["read", "ask"]}`)

	c := eventsOf[sdk.Configuration](a.call().wantDone())[0]
	if !slices.Equal(c.Tools, []string{"read", "ask"}) || !slices.Equal(c.Skills, []string{"lint"}) {
		t.Errorf("the configuration is %+v", c)
	}
	a.wantSent("Finds fluff.", "sure: false, undefined")
	a.wantFiles(false, a.work("hooked"))
}

func TestExtensionThatTakesThePrompt(t *testing.T) {
	a := newAgent(t, sdk.Full, done)
	a.put(a.config("extensions/take.ts"), `export default (pi) => pi.on("input", () => ({action: "handled"}))`)
	a.call().wantFailure(sdk.Other, "kept the prompt").wantCharged(0)
}

func TestMCPServers(t *testing.T) {
	const secret = "!secret-$HOME-${PATH}"
	for name, test := range map[string]struct {
		access sdk.Access
		scope  sdk.MCPScope
	}{
		"read":    {sdk.Read, sdk.ProfileScope},
		"profile": {sdk.Full, sdk.ProfileScope},
		"machine": {sdk.Full, sdk.MachineScope},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, test.access, use("mcp__near_by__lookup", `{"name": "TOKEN"}`),
				use("mcp__far__lookup", `{"name": "X-Token"}`), reply{Shell: "env"}, done)
			far := httptest.NewServer(http.HandlerFunc(agenttest.MCPHandler))
			defer far.Close()
			a.put(a.config("mcp.json"), `{"mcpServers": {"own": {"url": "`+far.URL+`", "exposure": "direct"}}}`)
			a.MCPScope, a.MCPServers = test.scope, []sdk.MCPServer{
				{Name: "near-by", Run: agenttest.MCPCommand(), Env: map[string]string{"TOKEN": secret, "EMPTY": ""}},
				{Name: "far", URL: far.URL, Headers: map[string]string{"X-Token": secret}},
			}

			c := eventsOf[sdk.Configuration](a.call().wantDone())[0]
			a.wantSent("TOKEN is "+secret+".", "X-Token is "+secret+".")
			a.wantNotSent("FLOW_PI_")
			if slices.Contains(c.Tools, "mcp__own__lookup") != (test.scope == sdk.MachineScope) {
				t.Errorf("the tools are %q", c.Tools)
			}
			if job, err := os.ReadFile(a.TempDir + "/job.json"); err != nil || strings.Contains(string(job), "secret") {
				t.Errorf("the job's file holds %s, %v", job, err)
			}
		})
	}
}

func TestMCPServerThatDoesNotLoad(t *testing.T) {
	a := newAgent(t, sdk.Full, done)
	a.MCPServers = []sdk.MCPServer{{Name: "gone", Run: []string{"false"}}}
	for _, a.MCPScope = range []sdk.MCPScope{sdk.ProfileScope, sdk.MachineScope} {
		a.call().wantFailure(sdk.Other, `"gone" did not connect`).wantCharged(0)
	}
	run := agenttest.MCPCommand()
	a.put(a.config("mcp.json"), fmt.Sprintf(`{"mcpServers": {"gone": {"command": %q, "args": %q}}}`, run[0], run[1:]))
	a.call().wantFailure(sdk.Other, "also has a server")
	a.wantRequests(0)
}
