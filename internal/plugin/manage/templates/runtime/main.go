// This is the runtime my-plugin for flow. A workflow uses it with runtime = "my-plugin".
//
// Its agent is a line of shell that repeats the request and lists the directory.
// Put your own tool in its place, and declare in Describe what that can do.
package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/flow/flow/sdk"
)

type agent struct{}

// Describe tells flow what to refuse before a run: whatever is not declared here.
func (agent) Describe() sdk.Description {
	return sdk.Description{
		Name:    "my-plugin",
		Version: "0.1.0",
		// flow's sandbox keeps the plugin to the level that a stage asks for.
		Capabilities: sdk.Capabilities{Access: []sdk.Access{sdk.Read, sdk.Write, sdk.Full}},
	}
}

// Check runs before every run, and spends nothing. For a tool with --version, use settings.CheckTool.
// If the tool writes to a folder of its own, make that here and name it in StatePaths.
func (agent) Check(_ context.Context, settings sdk.Settings) (sdk.Health, error) {
	if !settings.Finds("sh") {
		return sdk.Health{Status: sdk.Absent, Problem: "sh is not on PATH", Remedy: "install a shell"}, nil
	}
	return sdk.Health{Status: sdk.Ready}, nil
}

// Call answers one request. flow checks the answer, and ends whatever the tool leaves running.
func (agent) Call(ctx context.Context, request sdk.Request, emit func(sdk.Event)) (sdk.Answer, error) {
	stderr := sdk.NewStderrWriter(emit)
	cmd := request.Command(ctx, "sh", "-c", "cat; echo; ls")
	cmd.Stdin, cmd.Stderr = strings.NewReader(request.Prompt), stderr

	emit(sdk.ToolUse{Tool: "sh", Detail: "ls"})
	text, err := cmd.Output()
	if err != nil {
		// The kind decides whether flow tries again. For a model provider's error, use sdk.ProviderFailure.
		return sdk.Answer{}, &sdk.Failure{Kind: sdk.Other, Message: fmt.Sprintf("sh: %v\n%s", err, stderr)}
	}
	return sdk.Answer{Text: string(text)}, nil
}

func main() { sdk.Serve(agent{}) }
