package codex_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/sdk"
)

// classifiedTools are those that a call may offer. Any other must be turned off, or shown to be like these.
var classifiedTools = slices.Concat(
	// These work in the directory, and within the turn.
	[]string{
		"exec_command", "write_stdin", "apply_patch", "view_image", "web_search", "tool_search", "exec", "wait",
		"list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource", "curr_time", "sleep",
	},
	// Subagents share the directory, and the call waits for them.
	[]string{
		"spawn_agent", "list_agent_models", "list_agents", "wait_agent", "send_message", "send_input", "followup_task",
		"interrupt_agent", "resume_agent", "close_agent",
	},
	// These wait for nobody, and their message becomes a part of the answer. Older CLIs cannot turn the second off.
	[]string{"send_message_to_user_async", "request_user_input_async"},
)

// codex runs the CLI itself, and returns what it printed.
func (a *agent) codex(args ...string) []byte {
	a.T.Helper()
	printed, err := a.Command(a.T.Context(), "codex", args...).Output()
	if err != nil {
		a.T.Fatal(err)
	}
	return printed
}

type offeredTool struct {
	Type, Name string
	Tools      []offeredTool // of a namespace, or of an item of the input
}

func toolNames(tools []offeredTool) (names []string) {
	for _, tool := range tools {
		switch {
		case tool.Tools != nil:
			names = append(names, toolNames(tool.Tools)...)
		case tool.Name != "":
			names = append(names, tool.Name)
		case strings.HasSuffix(tool.Type, "_search"), strings.HasSuffix(tool.Type, "_generation"):
			names = append(names, tool.Type)
		}
	}
	return names
}

func TestEveryToolIsClassified(t *testing.T) {
	// Newer models reach most tools through a script, which can also list the deferred ones.
	list := use("exec", `"text(ALL_TOOLS.map(tool => '<' + tool.name + '>').join(' '))"`)
	listed := regexp.MustCompile(`<(?:\w+__)?(\w+)>`)
	a := newAgent(t, sdk.Full)
	var catalog struct{ Models []struct{ Slug string } }
	if err := json.Unmarshal(a.codex("debug", "models", "--bundled"), &catalog); err != nil {
		t.Fatal(err)
	}
	models := []string{"home-made"} // a model that Codex does not know gets no deferred tools, but all at once
	for _, model := range catalog.Models {
		models = append(models, model.Slug)
	}
	for _, a.Model = range models {
		a.Conversation = ""
		a.Server.Add(list, done)
		a.call().wantDone()
		var body struct{ Tools, Input []offeredTool }
		if err := json.Unmarshal([]byte(a.LastRequest().Body), &body); err != nil {
			t.Fatal(err)
		}
		names := toolNames(append(body.Tools, body.Input...))
		for _, match := range listed.FindAllStringSubmatch(a.toolResults(), -1) {
			names = append(names, match[1])
		}
		if !slices.Contains(names, "exec_command") {
			t.Errorf("the survey of %s found only %q; tool results: %s", a.Model, names, a.toolResults())
		}
		for _, name := range names {
			if !slices.Contains(classifiedTools, name) {
				t.Errorf("%s has the tool %s, which nobody has classified", a.Model, name)
			}
		}
	}
}

func TestEveryHookEventIsClassified(t *testing.T) {
	classified := slices.Concat(
		// These can end a turn, which then has no answer, or prolong it.
		[]string{"sessionStart", "userPromptSubmit", "preCompact", "postCompact", "stop"},
		// These watch, add context, or refuse one step, of which the agent then hears.
		[]string{
			"preModelRequest", "postModelRequest", "preToolUse", "permissionRequest", "postToolUse", "sessionEnd",
			"subagentStart", "subagentStop", "interrupt",
		},
	)
	a := newAgent(t, sdk.Full)
	a.codex("app-server", "generate-ts", "--experimental", "--out", a.Dir)
	declaration, err := os.ReadFile(filepath.Join(a.Dir, "v2", "HookEventName.ts"))
	events := regexp.MustCompile(`"(\w+)"`).FindAllStringSubmatch(string(declaration), -1)
	if len(events) == 0 {
		t.Fatalf("the survey found no events: %v", err)
	}
	for _, event := range events {
		if !slices.Contains(classified, event[1]) {
			t.Errorf("nobody has checked what a hook on %s can do to a call", event[1])
		}
	}
}

// hook gives the user a hook, which runs once they have trusted it.
func (a *agent) hook(event, command string) {
	a.T.Helper()
	script := a.Put(a.Home("hook"), "#!/bin/sh\n"+command)
	a.Put(a.Home(".codex/hooks.json"),
		`{"hooks": {"`+event+`": [{"hooks": [{"type": "command", "command": "`+script+`"}]}]}}`)

	cmd := a.Command(a.T.Context(), "codex", "app-server")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		a.T.Fatal(err)
	}
	defer func() { stdin.Close(); _ = cmd.Wait() }()
	fmt.Fprintln(stdin, `{"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}`)
	fmt.Fprintln(stdin, `{"id": 2, "method": "hooks/list", "params": {}}`)
	for line := range sdk.Lines(stdout) {
		var response struct {
			ID     int
			Result struct {
				Data []struct {
					Hooks []struct{ Key, CurrentHash string }
				}
			}
		}
		if json.Unmarshal(line, &response) == nil && response.ID == 2 {
			h := response.Result.Data[0].Hooks[0]
			a.configure(fmt.Sprintf("hooks.state.%q.trusted_hash = %q", h.Key, h.CurrentHash))
			return
		}
	}
	a.T.Fatal("codex did not list its hooks")
}

func TestStopHookCannotReplaceTheReport(t *testing.T) {
	a := newAgent(t, sdk.Full, reply{Text: "the report"}, reply{Text: "At once.", Shell: "true"}, reply{Text: "tidied"})
	a.hook("Stop", "[ -e seen ] && exit; touch seen; echo 'Tidy up.' >&2; exit 2")
	if o := a.call(); o.Err != nil || o.Text != "the report\n\ntidied" {
		t.Errorf("got %q, %v", o.Text, o.Err)
	}
}

func TestHookThatEndsTheTurnFailsTheCall(t *testing.T) {
	for _, event := range []string{"SessionStart", "UserPromptSubmit"} {
		t.Run(event, func(t *testing.T) {
			a := newAgent(t, sdk.Full, done)
			a.hook(event, `echo '{"continue": false}'`)
			a.call().wantFailure(sdk.Other, "without an answer")
		})
	}
}

func TestMessageToTheUserJoinsTheAnswerButIsNone(t *testing.T) {
	message := use("send_message_to_user_async", `{"message": "The database is gone."}`)
	a := newAgent(t, sdk.Full, message, done, message, reply{})
	a.configure("features.send_message_to_user_async = true")
	if o := a.call(); o.Err != nil || o.Text != "The database is gone.\n\ndone" {
		t.Errorf("got %q, %v", o.Text, o.Err)
	}
	a.call().wantFailure(sdk.Other, "without an answer")
}

func TestQuestionThatCannotBeTurnedOffJoinsTheAnswer(t *testing.T) {
	a := newAgent(t, sdk.Full, use("request_user_input_async", `{"questions": [{"title": "Which database?"}]}`), done)
	a.Model = "gpt-6-sol"
	o := a.call()
	if o.Err == nil && !strings.Contains(a.Server.Requests()[0].Body, `"name":"request_user_input_async"`) {
		t.Skip("this CLI does not offer the tool")
	}
	if o.Err != nil || o.Text != "Which database?\n\ndone" {
		t.Errorf("got %q, %v", o.Text, o.Err)
	}
}

func TestFilteredReplyIsNoAnswer(t *testing.T) {
	a := newAgent(t, sdk.Full, reply{Text: "Here is", Stop: "content_filter", Times: -1})
	if o := a.call(); o.Err == nil {
		t.Errorf("the call succeeded with %q", o.Text)
	}
}

func TestCheckNamesTheKeysOfEveryProviderAndServer(t *testing.T) {
	a := newAgent(t, sdk.Full)
	a.Put(a.Home(".codex/config.toml"), a.config()+`
[model_providers.other]
name = "other"
env_key = "OTHER"
[mcp_servers.tracker]
url = "`+a.Server.URL+`"
bearer_token_env_var = "TRACKER"
env_http_headers = { X-Tenant = "TENANT" }
`)
	a.Env["TENANT"] = agenttest.Key
	variables := a.Check().Variables
	for _, name := range []string{"OTHER", "TRACKER", "TENANT"} {
		if !slices.Contains(variables, sdk.Variable{Name: name, Credential: true}) {
			t.Errorf("%s is not a credential in %+v", name, variables)
		}
	}
}
