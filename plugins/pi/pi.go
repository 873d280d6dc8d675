// Package pi is the flow runtime for the Pi coding agent.
//
// Each call is one process of the CLI in RPC mode, with an extension of flow's
// own. Pi passes over most settings that it cannot honour, so the plugin first
// asks what it made of them, and only then sends the prompt. Pi also exits 0 when
// the model fails, so the model's last message decides how a call went.
package pi

import "github.com/flow/flow/sdk"

// Runtime drives the program pi. Its zero value is ready for use.
type Runtime struct{}

var _ sdk.Runtime = Runtime{}

var tool = sdk.Tool{
	Name:    "pi",
	Version: ">= 1.3.0",
	Install: "npm install -g @earendil-works/pi-coding-agent",
}

// Describe implements [sdk.Plugin].
func (Runtime) Describe() sdk.Description {
	return sdk.Description{
		Name:    "pi",
		Version: "0.1.0",
		Tool:    tool,
		Capabilities: sdk.Capabilities{
			Access:        []sdk.Access{sdk.Read, sdk.Write, sdk.Full},
			Conversations: true,
			TypedOutput:   true,
			Images:        true,
			Writable:      true,
			Wrapper:       true,
			Tokens:        true,
			Liveness:      true,
			Messages:      true,
			Forks:         true,
			Model:         true,
			Effort:        true,
			Instructions:  true,
			Skills:        true,
			MCP:           true,
		},
		Options:   declaredOptions,
		Variables: declaredVariables,
	}
}
