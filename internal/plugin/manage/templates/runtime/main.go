// This is the runtime my-plugin for flow. A workflow uses it with runtime = "my-plugin".
//
// Its agent is a line of shell that repeats the request and lists the directory, and pretends to charge for each word.
// Put your own tool in its place, and declare in Describe what that can do.
package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/flow/flow/sdk"
)

type agent struct{}

// options are what a workflow can set in its options block. Describe declares each of them.
type options struct {
	DollarsPerWord float64 `json:"dollars_per_word"`
}

func readOptions(settings sdk.Settings) (options, error) {
	o := options{DollarsPerWord: 0.0001} // the defaults
	err := sdk.DecodeOptions(settings.Options, &o)
	return o, err
}

// Describe tells flow what to refuse before a run: whatever is not declared here.
func (agent) Describe() sdk.Description {
	return sdk.Description{
		Name:    "my-plugin",
		Version: "0.1.0",
		Capabilities: sdk.Capabilities{
			// flow's sandbox keeps the plugin to the level that a stage asks for.
			Access: []sdk.Access{sdk.Read, sdk.Write, sdk.Full},
			// Its Usage events count tokens, so max_tokens can limit it.
			Tokens: true,
		},
		Options: []sdk.Option{{Name: "dollars_per_word", Type: "number", Description: "What a word of the answer costs."}},
	}
}

// Check runs before every run, and spends nothing. For a tool with --version, use settings.CheckTool.
// If the tool writes to a folder of its own, make that here and name it in StatePaths.
func (agent) Check(_ context.Context, settings sdk.Settings) (sdk.Health, error) {
	if !settings.Finds("sh") {
		return sdk.Health{Status: sdk.Absent, Problem: "sh is not on PATH", Remedy: "install a shell"}, nil
	}
	if _, err := readOptions(settings); err != nil {
		problem := fmt.Sprintf("it cannot use these settings: %v", err)
		return sdk.Health{Status: sdk.Unusable, Problem: problem, Remedy: "correct the options block"}, nil
	}
	// Priced promises that each Usage has a cost. Without it, flow refuses this runtime under max_cost_usd.
	return sdk.Health{Status: sdk.Ready, Priced: true}, nil
}

// Call answers one request. flow checks the answer, and ends whatever the tool leaves running.
func (agent) Call(ctx context.Context, request sdk.Request, emit func(sdk.Event)) (sdk.Answer, error) {
	o, err := readOptions(request.Settings)
	if err != nil {
		return sdk.Answer{}, err
	}
	stderr := sdk.NewStderrWriter(emit)
	cmd := request.Command(ctx, "sh", "-c", "cat; echo; ls")
	cmd.Stdin, cmd.Stderr = strings.NewReader(request.Prompt), stderr

	emit(sdk.ToolUse{Tool: "sh", Detail: "ls"})
	text, err := cmd.Output()

	// Report what was spent even if the call has failed. Emit each reply's own usage, never a running total.
	asked, answered := len(strings.Fields(request.Prompt)), len(strings.Fields(string(text)))
	cost := float64(answered) * o.DollarsPerWord
	emit(sdk.Usage{InputTokens: int64(asked), OutputTokens: int64(answered), CostUSD: &cost})
	if err != nil {
		// The kind decides whether flow tries again. For a model provider's error, use sdk.ProviderFailure.
		return sdk.Answer{}, &sdk.Failure{Kind: sdk.Other, Message: fmt.Sprintf("sh: %v\n%s", err, stderr)}
	}
	return sdk.Answer{Text: string(text)}, nil
}

func main() { sdk.Serve(agent{}) }
