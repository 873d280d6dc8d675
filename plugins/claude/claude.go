// Package claude is the flow runtime for Claude Code.
//
// Each call is one process of the CLI in print mode, which speaks JSON lines in
// both directions. Neither its exit code nor its first result says how a call
// went, so the plugin follows its events until it reports that it is idle.
package claude

import "github.com/flow/flow/sdk"

// Runtime drives the program claude. Its zero value is ready for use.
type Runtime struct{}

var _ sdk.Runtime = Runtime{}

const minimumVersion = "2.1.296"

var tool = sdk.Tool{
	Name:    "claude",
	Version: ">= " + minimumVersion,
	Install: "npm install -g @anthropic-ai/claude-code",
}

// Describe implements [sdk.Plugin].
func (Runtime) Describe() sdk.Description {
	return sdk.Description{
		Name:    "claude",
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
