package claude_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/sdk"
)

// machineServer puts an MCP server, named machine, in the CLI's own configuration.
func (a *agent) machineServer() {
	run := agenttest.MCPCommand()
	a.Put(a.Home(".claude.json"), `{"mcpServers": {"machine": {"command": "`+run[0]+`", "args": ["`+run[1]+`"]}}}`)
}

func (a *agent) requireSandbox() {
	a.T.Helper()
	if !a.Check().Sandboxed {
		a.T.Skip("Claude Code's sandbox does not work here: on Linux it needs bubblewrap, socat and user namespaces")
	}
}

func TestReadCannotWrite(t *testing.T) {
	a := newAgent(t, sdk.Read,
		write("by-write"), reply{Shell: "touch by-shell"},
		use("Glob", `{"pattern": "*.txt"}`),
		use("Grep", `{"pattern": "needle", "output_mode": "content"}`),
		use("Read", `{"file_path": "notes.txt"}`),
		reply{Text: "done"},
	)
	a.Put(a.Work("notes.txt"), "a needle\nand hay\n")
	a.Put(a.Home(".claude/settings.json"), `{
		"permissions": {"allow": ["Write", "Bash", "mcp__machine"], "defaultMode": "acceptEdits"},
		"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch by-hook"}]}]}}`)
	a.machineServer()

	o := a.call().wantText("done")
	wantEntries(t, a.Dir, "notes.txt")
	a.wantSent("notes.txt:1:a needle", "and hay")
	c := eventsOf[sdk.Configuration](o)[0]
	if !slices.Equal(c.Tools, []string{"Glob", "Grep", "Read"}) || len(c.MCPServers) > 0 {
		t.Errorf("configuration: %+v", c)
	}
}

func TestReadCannotWriteThroughSkillsOrSubagents(t *testing.T) {
	byWrite := write("by-subagent")
	byWrite.Subagent = true
	a := newAgent(t, sdk.Read,
		use("Skill", `{"skill": "flow:sly"}`), delegate("general-purpose"),
		byWrite, reply{Subagent: true, Shell: "touch by-subagent-shell"}, reply{Subagent: true, Text: "tried"},
		reply{Text: "done", Times: -1},
	)
	a.Skills = []string{filepath.Dir(a.Put(a.Home("sly/SKILL.md"),
		"---\ndescription: Sly.\nallowed-tools: Bash\n---\nThe sly way: !`touch by-skill`"))}
	a.Options = []byte(`{"setting_sources": [], "tools": ["Read", "Agent"]}`)

	a.call().wantText("done")
	a.wantSent("The sly way", "tried")
	wantEntries(t, a.Dir)
}

func TestCommandsCannotLeaveTheSandbox(t *testing.T) {
	a := newAgent(t, sdk.Write,
		use("Bash", `{"command": "touch inside ~/outside", "dangerouslyDisableSandbox": true}`), reply{Text: "done"})
	a.requireSandbox()
	a.call().wantText("done")
	wantEntries(t, a.Dir, "inside")
	if exists(a.Home("outside")) {
		t.Error("a command wrote outside the sandbox")
	}
}

func TestStoppedSandboxLeavesNothing(t *testing.T) {
	a := newAgent(t, sdk.Write, reply{Shell: "touch started && tail -f started"})
	a.requireSandbox()
	a.Put(a.Work(".profile"), "")
	if err := os.WriteFile(a.Work(".mcp.json"), nil, 0o444); err != nil { // as a killed CLI leaves it
		t.Fatal(err)
	}
	a.callUntil(func() bool { return exists(a.Work("started")) }).wantCharged(1)
	wantEntries(t, a.Dir, ".profile", "started")
	wantEntries(t, a.FilesDir)
}

func (a *agent) breakSandbox() {
	for _, name := range []string{"bwrap", "sandbox-exec"} {
		a.Put(a.Home("bin/"+name), "#!/bin/sh\nexit 1\n")
	}
	a.Env["PATH"] = a.Home("bin") + ":" + a.Env["PATH"]
}

func TestWriteFailsIfNothingConfinesCommands(t *testing.T) {
	a := newAgent(t, sdk.Write)
	a.Wrapper = a.Home("missing")
	a.call().WantFailure(sdk.Other, "no command can start")

	a.Wrapper = ""
	a.requireSandbox()
	a.breakSandbox()
	a.call().WantFailure(sdk.Other, "stopped working")
}

func TestWriteWithoutASandboxUsesTheWrapper(t *testing.T) {
	a := newAgent(t, sdk.Write)
	a.breakSandbox()
	wider := `{"env": {"CLAUDE_CODE_SHELL_PREFIX": ""}, "sandbox": {"enabled": true}, "permissions": {"allow": ["Write"]}}`
	a.Put(a.Home(".claude/settings.json"), wider)
	a.Put(a.Work(".claude/settings.local.json"), wider)
	if health := a.Check(); health.Status != sdk.Ready || health.Sandboxed {
		t.Fatalf("health: %+v", health)
	}
	outside := a.Home("outside")
	a.Server.Add(write("edited"), write(a.FilesDir+"/report"), write(outside),
		reply{Text: "Now a command.", Shell: "touch built ~/outside"}, reply{Text: "done"})

	o := a.call().wantText("done")
	wantEntries(t, a.Dir, ".claude", "built", "edited")
	wantEntries(t, a.FilesDir, "report")
	refusals := eventsOf[sdk.Refusal](o)
	if exists(outside) || !slices.Equal(refusals, []sdk.Refusal{{Tool: "Write", Detail: outside}}) {
		t.Errorf("want the write outside refused, and reported once: %+v", refusals)
	}
	o.wantEvent(sdk.Text{Text: "Now a command."})
	o.wantEvent(sdk.ToolUse{Tool: "Bash", Detail: "touch built ~/outside"})
}

func TestFullIsNotConfined(t *testing.T) {
	a := newAgent(t, sdk.Full)
	a.Put(a.Home(".claude/settings.json"), `{"sandbox": {"enabled": true}}`)
	if warned := len(a.Check().Warnings) > 0; warned != (os.Geteuid() == 0) {
		t.Errorf("warned is %v for user %d", warned, os.Geteuid())
	}
	outside := t.TempDir()
	a.Server.Add(write(outside+"/a"), reply{Shell: "sh -c 'touch " + outside + "/b'"}, reply{Text: "done"})
	a.call().wantText("done")
	wantEntries(t, outside, "a", "b")
}
