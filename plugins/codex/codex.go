// Package codex is the flow runtime for the Codex CLI.
//
// Each call is one turn in a process of `codex app-server`, which speaks JSON-RPC
// on its standard streams. Unlike `codex exec`, that confirms the model and the
// sandbox, counts tokens reply by reply, and takes skills, instructions and
// secrets without a file or an argument.
package codex

import "github.com/flow/flow/sdk"

// Runtime drives the program codex. Its zero value is ready for use.
type Runtime struct{}

var _ sdk.Runtime = Runtime{}

const version = "0.1.0"

var tool = sdk.Tool{Name: "codex", Version: ">= 0.160.1", Install: "npm install -g @openai/codex"}

// Describe implements [sdk.Plugin].
func (Runtime) Describe() sdk.Description {
	return sdk.Description{
		Name:    "codex",
		Version: version,
		Tool:    tool,
		Capabilities: sdk.Capabilities{
			Access:        []sdk.Access{sdk.Read, sdk.Write, sdk.Full},
			Conversations: true,
			TypedOutput:   true,
			Images:        true,
			Writable:      true,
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
