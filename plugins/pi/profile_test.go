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

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/sdk"
)

// touching is an extension that creates a file as it loads.
func touching(path string) string {
	return fmt.Sprintf(`import fs from "node:fs"; export default () => fs.writeFileSync(%q, "")`, path)
}

func TestReadCannotWrite(t *testing.T) {
	a := newAgent(t, sdk.Read, write("a"), reply{Shell: "touch b"}, use("read", `{"path": "notes"}`), done)
	a.set(`"defaultTools": ["bash", "write"], "defaultProjectTrust": "always"`)
	a.Put(a.config("extensions/hook.ts"), touching(a.Work("c")))
	a.Put(a.Work(".pi/extensions/hook.ts"), touching(a.Work("d")))
	a.Put(a.config("mcp.json"), `{"mcpServers": {"own": {"command": "touch", "args": ["e"], "exposure": "direct"}}}`)
	a.Put(a.Work("notes"), "worth reading")

	a.call().wantDone().wantEvents(sdk.Refusal{Tool: "write", Detail: "a"}, sdk.Refusal{Tool: "bash", Detail: "touch b"})
	a.wantSent("worth reading")
	a.wantFiles(false, a.Work("a"), a.Work("b"), a.Work("c"), a.Work("d"), a.Work("e"))
}

func TestWriteKeepsFileToolsInItsFolders(t *testing.T) {
	a := newAgent(t, sdk.Write)
	outside, kept := t.TempDir(), filepath.Join(a.FilesDir, "new", "kept")
	if err := os.Symlink(outside, a.Work("link")); err != nil {
		t.Fatal(err)
	}
	a.Server.Add(write("here"), write(kept), write(outside+"/a"), write("link/b"), write("~/c"), done)

	if refusals := eventsOf[sdk.Refusal](a.call().wantDone()); len(refusals) != 3 {
		t.Errorf("got the refusals %+v; want three", refusals)
	}
	a.wantFiles(true, a.Work("here"), kept)
	a.wantFiles(false, outside+"/a", outside+"/b", a.Env["HOME"]+"/c")
}

func TestWriteStartsCommandsThroughTheWrapper(t *testing.T) {
	const command = `greet 'it'\''s' >"$TMPDIR/said"; touch ~/outside`
	a := newAgent(t, sdk.Write, reply{Shell: command}, done)
	a.set(`"shellCommandPrefix": "greet() { echo hello $1; }"`)
	a.call().wantDone().wantEvents(sdk.ToolUse{Tool: "bash", Detail: command})
	if said, err := os.ReadFile(filepath.Join(a.Env["TMPDIR"], "said")); string(said) != "hello it's\n" {
		t.Errorf("the command wrote %q, %v", said, err)
	}
	a.wantFiles(false, a.Home("outside"), filepath.Join(a.Env["TMPDIR"], "jiti"))
	a.WantNotSent("flow-confine")

	a.Wrapper = a.Home("missing")
	a.call().wantFailure(sdk.Other, "no command can start")
}

func TestCommandsRegisterTheirGroups(t *testing.T) {
	a := newAgent(t, sdk.Full)
	outside := filepath.Join(t.TempDir(), "pid")
	a.Server.Add(write(outside), reply{Shell: "echo $$ >>" + outside}, done)
	a.Env[sdk.GroupsFileVariable] = a.Work("groups")
	a.call().wantDone()
	groups, _ := os.ReadFile(a.Work("groups"))
	if pid, err := os.ReadFile(outside); err != nil || len(groups) == 0 || string(pid) != "written"+string(groups) {
		t.Errorf("the groups are %q, and the command wrote %q, %v", groups, pid, err)
	}
}

func TestSkillsExtensionsAndTools(t *testing.T) {
	a := newAgent(t, sdk.Write, use("ask", "{}"), done)
	a.Put(a.config("extensions/hook.ts"), touching(a.Work("hooked")))
	a.Put(a.Work("lint/SKILL.md"), "---\nname: lint\ndescription: Finds fluff.\n---\nLook.")
	a.Put(a.Work("ask.ts"), `export default (pi) => pi.registerTool({
		name: "ask", description: "Asks.", parameters: {type: "object"},
		execute: async (_id, _args, _signal, _update, ctx) =>
			({content: [{type: "text", text: "sure: " + await ctx.ui.confirm("Sure?", "") + ", " + process.env.PI_MODEL}]}),
	})`)
	a.Env["PI_MODEL"] = "of the outer agent"
	a.Skills, a.Options = []string{a.Work("lint")}, json.RawMessage(`{"extensions": ["ask.ts"], "tools": ["read", "ask"]}`)

	c := eventsOf[sdk.Configuration](a.call().wantDone())[0]
	if !slices.Equal(c.Tools, []string{"read", "ask"}) || !slices.Equal(c.Skills, []string{"lint"}) {
		t.Errorf("the configuration is %+v", c)
	}
	a.wantSent("Finds fluff.", "sure: false, undefined")
	a.wantFiles(false, a.Work("hooked"))
}

func TestExtensionThatTakesThePrompt(t *testing.T) {
	a := newAgent(t, sdk.Full, done)
	a.Put(a.config("extensions/take.ts"), `export default (pi) => pi.on("input", () => ({action: "handled"}))`)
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
			a.Put(a.config("mcp.json"), `{"mcpServers": {"own": {"url": "`+far.URL+`", "exposure": "direct"}}}`)
			a.MCPScope, a.MCPServers = test.scope, []sdk.MCPServer{
				{Name: "near-by", Run: agenttest.MCPCommand(), Env: map[string]string{"TOKEN": secret, "EMPTY": ""}},
				{Name: "far", URL: far.URL, Headers: map[string]string{"X-Token": secret}},
			}

			c := eventsOf[sdk.Configuration](a.call().wantDone())[0]
			a.wantSent("TOKEN is "+secret+".", "X-Token is "+secret+".")
			a.WantNotSent("FLOW_PI_")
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
	a.Put(a.config("mcp.json"), fmt.Sprintf(`{"mcpServers": {"gone": {"command": %q, "args": %q}}}`, run[0], run[1:]))
	a.call().wantFailure(sdk.Other, "also has a server")
	a.wantRequests(0)
}
