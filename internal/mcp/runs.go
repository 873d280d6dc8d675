package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"

	"github.com/flow/flow/internal/preview/publish"
)

// Runs makes the tools that start runs and read them. Each is one of flow's own commands,
// so it checks and says what that does. None of them decides anything for a person.
type Runs struct {
	Executable string          // the flow program
	Limits     *publish.Limits // The runs work in the first of its folders, and their workflows lie in one.
	RunsDir    string          // empty for the default
	Env        []string        // more variables for the commands
}

type (
	startArguments struct {
		Workflow   string                     `json:"workflow"`
		Inputs     map[string]json.RawMessage `json:"inputs"`
		MaxCostUSD json.Number                `json:"max_cost_usd"`
		MaxTokens  json.Number                `json:"max_tokens"`
	}
	listArguments struct {
		Status string `json:"status"`
		Since  string `json:"since"`
	}
	showArguments struct {
		ID   string      `json:"id"`
		Call json.Number `json:"call"`
	}
)

// Tools returns start_run, list_runs and show_run.
func (r Runs) Tools() []Tool {
	return []Tool{
		NewTool(Tool{
			Name: "start_run",
			Description: "Checks a flow workflow, starts it in the background, and returns the run's id. The run goes on " +
				"after this conversation has ended. It runs programs and agents outside your sandbox, and may cost money.",
			Input: Object(map[string]Schema{
				"workflow":     {Type: "string", Description: "The workflow's .hcl file, in " + r.Limits.Folders[0] + "."},
				"inputs":       {Type: "object", Description: "The values of the workflow's input blocks, by name."},
				"max_cost_usd": {Type: "number", Description: "The agents stop once the run has cost this much."},
				"max_tokens":   {Type: "integer", Description: "The agents stop once the run has used this many tokens."},
			}, "workflow"),
			Hints: Hints{Destructive: true, OpenWorld: true},
		}, r.start),
		NewTool(Tool{
			Name:        "list_runs",
			Description: "Lists the runs of this directory, newest first.",
			Input: Object(map[string]Schema{
				"status": {Type: "string", Description: "Only runs with this status, such as waiting, or several with commas."},
				"since":  {Type: "string", Description: "Only runs that started within this time, such as 12h or 7d."},
			}),
			Hints: Hints{ReadOnly: true},
		}, func(ctx context.Context, in listArguments) ([]Content, error) {
			return r.flow(ctx, nil, "list", flag("status", in.Status), flag("since", in.Since))
		}),
		NewTool(Tool{
			Name: "show_run",
			Description: "Tells how a run stands: its stages, costs and result, or the question that it waits on. " +
				"The commands that answer a question are for the user alone.",
			Input: Object(map[string]Schema{
				"id":   {Type: "string", Description: `The run's id, or "last" for this directory's newest.`},
				"call": {Type: "integer", Description: "Show this agent call instead, counted from 1."},
			}, "id"),
			Hints: Hints{ReadOnly: true},
		}, func(ctx context.Context, in showArguments) ([]Content, error) {
			return r.flow(ctx, nil, "show", flag("call", string(in.Call)), "--", in.ID)
		}),
	}
}

func (r Runs) start(ctx context.Context, in startArguments) ([]Content, error) {
	if in.Workflow == "" {
		return nil, errors.New("name the workflow's file")
	}
	file, err := r.Limits.Locate(r.Limits.Folders[0], in.Workflow)
	if err != nil {
		return nil, err
	}
	if in.Inputs == nil {
		in.Inputs = map[string]json.RawMessage{}
	}
	// As arguments, the inputs could be read by other users, and one that starts with @ would name a file.
	return r.flow(ctx, encode(in.Inputs), "run", "--detach", "--input-file=/dev/stdin",
		flag("max-cost-usd", string(in.MaxCostUSD)), flag("max-tokens", string(in.MaxTokens)), "--", file)
}

// flag is empty if its value is.
func flag(name, value string) string {
	if value == "" {
		return ""
	}
	return "--" + name + "=" + value
}

// flow runs a command without its empty arguments, and returns all that it prints.
func (r Runs) flow(ctx context.Context, stdin []byte, args ...string) ([]Content, error) {
	cmd := exec.CommandContext(ctx, r.Executable)
	cmd.Args[0], cmd.Dir, cmd.Stdin = "flow", r.Limits.Folders[0], bytes.NewReader(stdin)
	for _, arg := range append([]string{flag("runs-dir", r.RunsDir)}, args...) {
		if arg != "" {
			cmd.Args = append(cmd.Args, arg)
		}
	}
	cmd.Env = append(cmd.Environ(), r.Env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // which also ends a launch under way
	output, err := cmd.CombinedOutput()
	text := strings.TrimSpace(string(output))
	if err != nil {
		return nil, errors.New(cmp.Or(text, fmt.Sprintf("flow %s has failed: %v", args[0], err)))
	}
	return []Content{Text(cmp.Or(text, "There is nothing to show."))}, nil
}
