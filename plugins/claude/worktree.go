package claude

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// A subagent's definition or a workflow script can ask for a worktree, which no permission rule sees.
// The CLI leaves making it to a hook if there is one, so the plugin registers one that makes none.
// Unlike a hook in the settings, that works even if the user has turned hooks off.
const (
	worktreeHook = "WorktreeCreate"
	subagentHook = "SubagentStart"
	toolHook     = "PreToolUse"
)

var askForHooks = control("hooks", controlRequest{Subtype: "initialize", Hooks: map[string][]hookMatcher{
	worktreeHook: {{CallbackIDs: []string{worktreeHook}}},
	subagentHook: {{CallbackIDs: []string{subagentHook}}},
	toolHook: {
		{Tools: "Agent|Skill|Workflow", CallbackIDs: []string{toolHook}},
		{Tools: strings.Join(editingTools, "|"), CallbackIDs: []string{editHook}},
	},
}})

type hookMatcher struct {
	Tools       string   `json:"matcher,omitempty"`
	CallbackIDs []string `json:"hookCallbackIds"`
}

// A hookEvent is a request from the CLI, which waits for the response.
type hookEvent struct {
	RequestID string `json:"request_id"`
	Request   struct {
		CallbackID string `json:"callback_id"`
		Input      struct {
			Dir  string `json:"cwd"`
			Name string `json:"name"` // of a worktree
			Tool struct {
				File     string `json:"file_path"`
				Notebook string `json:"notebook_path"`
			} `json:"tool_input"`
		} `json:"input"`
	} `json:"request"`
}

type hookResponse struct {
	Subtype   string `json:"subtype"`
	RequestID string `json:"request_id"`
	Output    struct {
		Decision *hookDecision `json:"hookSpecificOutput,omitempty"`
	} `json:"response"`
}

func (c *call) onHook(e hookEvent) {
	response := &hookResponse{Subtype: "success", RequestID: e.RequestID}
	switch in := e.Request.Input; e.Request.CallbackID {
	case editHook:
		response.Output.Decision = c.profile.judgeEdit(cmp.Or(in.Tool.Notebook, in.Tool.File))
	case toolHook:
		c.delegatedFrom = append(c.delegatedFrom, in.Dir)
	case worktreeHook:
		c.worktreeAsked = true
		c.emit(sdk.Refusal{Tool: worktreeHook, Detail: in.Name})
	case subagentHook:
		// A hook of the user's own may have made the worktree after all.
		if c.worktreeAsked && !slices.Contains(c.delegatedFrom, in.Dir) {
			c.fail(fmt.Errorf("a %s hook moved a subagent to %s, where the workflow does not look; "+
				"take the isolation out of the subagent's definition", worktreeHook, in.Dir))
			return
		}
	}
	c.cli.Send(input{Type: "control_response", Response: response})
}
