package claude_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/plugins/claude"
	"github.com/flow/flow/sdk"
)

// survey asks the CLI, without flow's settings, which tools and hook events it has.
func (a *agent) survey() (tools, hookEvents []string) {
	a.T.Helper()
	cmd := a.Command(a.T.Context(), "claude", "--print", "--verbose", "--model="+a.Model,
		"--input-format=stream-json", "--output-format=stream-json", "--permission-prompt-tool=stdio")
	cmd.Stdin = strings.NewReader(
		`{"type": "control_request", "request_id": "1", "request": {"subtype": "get_hooks_listing"}}` + "\n" +
			`{"type": "user", "message": {"role": "user", "content": "/clear"}}` + "\n")
	printed, err := cmd.Output()
	if err != nil {
		a.T.Fatal(err)
	}
	for line := range strings.Lines(string(printed)) {
		var event struct {
			Tools    []string
			Response struct {
				Response struct{ EventCatalog []struct{ Name string } }
			}
		}
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			a.T.Fatal(err)
		}
		tools = append(tools, event.Tools...)
		for _, hook := range event.Response.Response.EventCatalog {
			hookEvents = append(hookEvents, hook.Name)
		}
	}
	return tools, hookEvents
}

func TestEveryToolIsClassified(t *testing.T) {
	a := newAgent(t, sdk.Full)
	for _, a.Model = range []string{"default", "fable", "sonnet", "claude-haiku-4-5"} {
		tools, _ := a.survey()
		if !slices.Contains(tools, "EnterWorktree") {
			t.Fatalf("the survey lacks the deferred tools: %q", tools)
		}
		for _, name := range tools {
			if slices.Contains(claude.UnattendedTools, name) == (claude.UnfitTools[name] != "") {
				t.Errorf("%s has the tool %s: put it in either unattendedTools or unfitTools", a.Model, name)
			}
		}
	}
}

func TestEveryHookEventIsClassified(t *testing.T) {
	classified := slices.Concat(
		// These can stop a turn, start one, prolong one or rewrite its text. The tests below cover them.
		[]string{
			"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolBatch", "Stop", "MessageDisplay",
			"WorktreeCreate",
		},
		// These watch, add context, or refuse one step, of which the agent then hears.
		[]string{
			"PostToolUseFailure", "PermissionDenied", "PermissionRequest", "Notification", "StopFailure", "Interrupt",
			"SubagentStart", "SubagentStop", "PreCompact", "PostCompact", "PostModelSwitch", "SessionEnd", "TaskCreated",
			"TaskCompleted", "Elicitation", "ElicitationResult", "ConfigChange", "InstructionsLoaded", "CwdChanged",
			"FileChanged", "DirectoryAdded", "PreSkillShellCommand",
		},
		// These belong to slash commands, teams and worktrees, which a call does not have.
		[]string{"UserPromptExpansion", "PreModelSwitch", "Setup", "TeammateIdle", "WorktreeRemove"},
	)
	_, events := newAgent(t, sdk.Full).survey()
	if len(events) == 0 && !agenttest.Pinned() {
		t.Skip("this version does not list its hook events")
	}
	if !slices.Contains(events, "Stop") {
		t.Fatalf("the survey found only %q", events)
	}
	for _, event := range events {
		if !slices.Contains(classified, event) {
			t.Errorf("nobody has checked what a hook on %s can do to a call", event)
		}
	}
}

func TestUnfitToolsAreOff(t *testing.T) {
	for _, access := range []sdk.Access{sdk.Write, sdk.Full} {
		t.Run(string(access), func(t *testing.T) {
			a := newAgent(t, access,
				delegate("general-purpose"), reply{Subagent: true, Text: "helped"}, reply{Text: "done", Times: -1})
			a.Env["ENABLE_TOOL_SEARCH"] = "false" // so that each request lists every tool
			a.call().wantText("done")
			for _, request := range a.Server.Requests() {
				var body struct{ Tools []struct{ Name string } }
				if err := json.Unmarshal([]byte(request.Body), &body); err != nil || len(body.Tools) == 0 {
					t.Fatalf("a request has no tools: %v", err)
				}
				for _, tool := range body.Tools {
					if !slices.Contains(claude.UnattendedTools, tool.Name) {
						t.Errorf("the tool %s is offered; to a subagent: %v", tool.Name, request.Subagent)
					}
				}
			}
		})
	}
}

// hook is the user's settings with one hook.
func hook(event, command string) string {
	quoted, _ := json.Marshal(command)
	return `{"hooks": {"` + event + `": [{"hooks": [{"type": "command", "command": ` + string(quoted) + `}]}]}}`
}

// newIsolatingAgent works in a Git repository, and has a subagent that is defined to work in a worktree.
func newIsolatingAgent(t *testing.T, settings string, script ...reply) *agent {
	t.Helper()
	a := newAgent(t, sdk.Full, append(script,
		reply{Subagent: true, Shell: "touch work"}, reply{Subagent: true, Text: "helped"},
		reply{Shell: "touch work"}, reply{Text: "done", Times: -1})...)
	a.Put(a.Home(".claude/settings.json"), settings)
	a.Put(a.Home(".claude/agents/loner.md"), "---\nname: loner\ndescription: Helps.\nisolation: worktree\n---\nHelp.")
	git := exec.Command("/bin/sh", "-ec",
		"git init; git -c user.name=a -c user.email=a@example.com commit --allow-empty -m a")
	git.Dir, git.Env = a.Dir, []string{"PATH=" + a.Env["PATH"]}
	if printed, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	return a
}

func TestWorkStaysInTheDirectory(t *testing.T) {
	script, _ := json.Marshal(`export const meta = {name: "a", description: "A."}
		return await agent("Help.", {isolation: "worktree"})`)
	for name, attempt := range map[string][]reply{
		"the tool":     {use("ToolSearch", `{"query": "select:EnterWorktree"}`), use("EnterWorktree", `{"name": "side"}`)},
		"a parameter":  {use("Agent", `{"description": "help", "prompt": "Help.", "isolation": "worktree"}`)},
		"a definition": {delegate("loner")},
		"a workflow":   {use("Workflow", `{"script": `+string(script)+`}`)},
	} {
		t.Run(name, func(t *testing.T) {
			a := newIsolatingAgent(t, `{"disableAllHooks": true}`, attempt...)
			o := a.call().wantText("done")
			if moved, _ := filepath.Glob(a.Work(".claude/worktrees/*")); len(moved) > 0 || !exists(a.Work("work")) {
				t.Errorf("the work is not only in the directory; worktrees: %q", moved)
			}
			if name != "the tool" && len(eventsOf[sdk.Refusal](o)) == 0 {
				t.Error("no refusal was reported")
			}
		})
	}
}

func TestSubagentMayStartInAFolderAfterARefusedWorktree(t *testing.T) {
	a := newIsolatingAgent(t, "{}", delegate("loner"), reply{Shell: "mkdir sub && cd sub"}, delegate("general-purpose"))
	a.call().wantText("done")
	a.wantSent("helped")
}

func TestSubagentThatTheUsersHookMovesFailsTheCall(t *testing.T) {
	elsewhere := t.TempDir()
	a := newIsolatingAgent(t, hook("WorktreeCreate", "echo "+elsewhere), delegate("loner"))
	a.call().WantFailure(sdk.Other, "moved a subagent")
	wantEntries(t, elsewhere)
}

func TestHookCannotReplaceTheReport(t *testing.T) {
	const once = "[ -e seen ] && exit; touch seen; "
	prints := func(event, fields string) string {
		return hook(event, once+`echo '{"hookSpecificOutput": {"hookEventName": "`+event+`", `+fields+`}}'`)
	}
	for name, c := range map[string]struct{ settings, want string }{
		"it blocks the end":    {hook("Stop", once+"echo 'Tidy up.' >&2; exit 2"), "first\n\nsecond"},
		"it adds to the end":   {prints("Stop", `"additionalContext": "Tidy up."`), "first\n\nsecond"},
		"it rewrites the text": {prints("MessageDisplay", `"displayContent": "other"`), "first"},
		"it asks first":        {prints("SessionStart", `"initialUserMessage": "Hello."`), "second"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, sdk.Full, reply{Text: "first"}, reply{Text: "second"})
			a.Put(a.Home(".claude/settings.json"), c.settings)
			a.call().wantText(c.want)
		})
	}
}

func TestHookThatEndsTheTurnFailsTheCall(t *testing.T) {
	const halt = `echo '{"continue": false}'`
	const postpone = `echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "defer"}}'`
	for name, c := range map[string]struct{ settings, want string }{
		"before the prompt": {hook("UserPromptSubmit", halt), "stopped by hook"},
		"before a tool":     {hook("PreToolUse", halt), "hooks stopped it"},
		"after a tool":      {hook("PostToolUse", halt), "hooks stopped it"},
		"after a batch":     {hook("PostToolBatch", halt), "hooks stopped it"},
		"until later":       {hook("PreToolUse", postpone), "hooks stopped it"},
		"never satisfied":   {hook("Stop", "echo 'Again.' >&2; exit 2"), "without an answer"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, sdk.Full, reply{Text: "I will begin.", Shell: "true"}, reply{Text: "done", Times: -1})
			a.Put(a.Home(".claude/settings.json"), c.settings)
			a.call().WantFailure(sdk.Other, c.want)
		})
	}
}

func TestRemarkOnABackgroundCommandAddsToTheReport(t *testing.T) {
	a := newAgent(t, sdk.Full,
		use("Bash", `{"command": "until [ -e go ]; do sleep 0.1; done", "run_in_background": true}`),
		reply{Text: "the report"}, reply{Text: "It has ended."})
	a.Put(a.Home(".claude/settings.json"), hook("Stop", "[ -e go ] || { touch go; sleep 2; }"))
	a.call().wantText("the report\n\nIt has ended.")
}

func TestUnfinishedReplyIsNoAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		script []reply
		want   string
	}{
		"empty":               {[]reply{{Text: "I will begin.", Shell: "true"}, {Times: -1}}, "without an answer"},
		"cut off, then empty": {[]reply{{Text: "The answer is", Truncated: true}, {Times: -1}}, "without an answer"},
		"paused":              {[]reply{{Text: "I will search.", Stop: "pause_turn"}}, "pause_turn"},
		"refused":             {[]reply{{Text: "Here is", Stop: "refusal", Times: -1}}, "API Error"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, sdk.Full, c.script...)
			o := a.call()
			o.WantFailure(sdk.Other, c.want)
			o.wantCharged(len(a.Server.Requests()))
		})
	}
}

func TestNoLastTurnFollowsASpentBudget(t *testing.T) {
	a := newAgent(t, sdk.Full,
		use("Bash", `{"command": "sleep 600", "run_in_background": true}`), reply{Text: "I will wait.", Times: -1})
	a.MaxCostUSD = replyCost * 1.5
	o := a.call()
	o.WantFailure(sdk.Other, "budget")
	o.wantCharged(2)
}
