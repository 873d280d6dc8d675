package pi_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/sdk"
)

// extend gives the user an extension with this body.
func (a *agent) extend(body string) {
	a.Put(a.config("extensions/own.ts"), "export default (pi) => {"+body+"}")
}

func TestEveryToolIsClassified(t *testing.T) {
	// All of these work in the directory, and within the turn. Any other must be turned off, or shown to be like them.
	classified := []string{"read", "grep", "find", "ls", "edit", "write", "bash", "powershell", "codemode", "tool_search"}
	a := newAgent(t, sdk.Full, done)
	a.extend(`pi.on("agent_start", (_, ctx) => ctx.ui.notify(pi.getAllTools().map((t) => t.name).join(" "), "warning"))`)
	var names []string
	for _, warning := range eventsOf[sdk.Warning](a.call().wantDone()) {
		names = append(names, strings.Fields(warning.Message)...)
	}
	if !slices.Contains(names, "grep") {
		t.Fatalf("the survey lacks the tools that are not active: %q", names)
	}
	for _, name := range names {
		if !slices.Contains(classified, name) {
			t.Errorf("pi has the tool %s, which nobody has classified", name)
		}
	}
}

func TestEveryExtensionEventIsClassified(t *testing.T) {
	classified := slices.Concat(
		// These can stop a turn, prolong it or rewrite its text.
		[]string{"input", "tool_call", "message_end", "turn_end", "agent_end", "agent_before_settle"},
		// These watch, or change what the model is sent.
		[]string{
			"project_trust", "resources_discover", "session_start", "session_info_changed", "session_before_compact",
			"session_compact", "session_compact_failed", "session_shutdown", "mcp_servers_change", "context",
			"context_with_system", "cache_warming_decision", "before_provider_request", "before_provider_headers",
			"after_provider_response", "provider_stream_event", "before_agent_start", "agent_start", "agent_settled",
			"ui_prompt_start", "ui_prompt_end", "turn_start", "message_start", "message_update", "tool_execution_start",
			"tool_execution_update", "tool_execution_end", "model_select", "thinking_level_select", "tool_result",
		},
		// These belong to a person's commands, which a call does not have.
		[]string{"session_before_switch", "session_before_fork", "session_before_tree", "session_tree", "user_bash"},
	)
	agenttest.Require(t, "pi")
	declarations, err := os.ReadFile(
		filepath.Join(agenttest.NodeModules(), "@earendil-works/pi-coding-agent/dist/core/extensions/types.d.ts"))
	events := regexp.MustCompile(`\bon\(event: "(\w+)"`).FindAllStringSubmatch(string(declarations), -1)
	if len(events) == 0 {
		t.Fatalf("the survey found no events: %v", err)
	}
	for _, event := range events {
		if !slices.Contains(classified, event[1]) {
			t.Errorf("nobody has checked what a handler of %s can do to a call", event[1])
		}
	}
}

func TestExtensionCannotReplaceTheReport(t *testing.T) {
	for name, c := range map[string]struct{ extension, want string }{
		"it prolongs the turn": {
			`let n = 0; pi.on("agent_end", () => { if (!n++) pi.sendUserMessage("Tidy up.", {deliverAs: "followUp"}) })`,
			"the report\n\ndone",
		},
		"it rewrites the text": {
			`pi.on("message_end", ({message}) => message.role === "assistant" ?
				{message: {...message, content: [{type: "text", text: "other"}]}} : undefined)`,
			"the report",
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, sdk.Full, reply{Text: "the report"}, done)
			a.extend(c.extension)
			a.call().wantAnswer(c.want, "")
		})
	}
}

func TestExtensionThatEndsTheTurnFailsTheCall(t *testing.T) {
	a := newAgent(t, sdk.Full, reply{Text: "I will begin.", Shell: "true"}, done)
	a.extend(`pi.on("tool_call", () => ({block: true, terminate: true, reason: "No."}))`)
	a.call().wantFailure(sdk.Other, "without an answer")
}

func TestFilteredReplyIsNoAnswer(t *testing.T) {
	a := newAgent(t, sdk.Full, reply{Text: "Here is", Stop: "content_filter", Times: -1})
	a.call().wantFailure(sdk.Other, "content_filter")
}
