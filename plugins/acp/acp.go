// Package acp has the flow runtimes for agents that speak the Agent Client Protocol:
// [Plain] for any of them, and the presets [OpenCode] and [Gemini].
//
// Each call is one process of the agent. The protocol has no sandbox, no budget and no
// kinds of failure, and agents end a turn that was cut off or empty just as they end a
// good one. So each preset has a driver, which learns the rest from its tool in other ways.
//
// The package uses [sdk.RPC], since the ACP library for Go drops the connection on a line
// over 10 MiB, and when the replay of a long conversation gets ahead of its reader.
package acp

import (
	"context"

	"github.com/flow/flow/sdk"
)

// A preset is a runtime for one agent. For a well-behaved agent it takes only
// the data here, and a driver that embeds [standard] and adds the methods program and stateDirs.
type preset struct {
	name      string
	tool      sdk.Tool
	options   []sdk.Option
	variables []sdk.Variable
	// can has the capabilities that the protocol does not bring by itself.
	can sdk.Capabilities

	signIn       string   // This tells a person how to sign in.
	projectFiles []string // See [sdk.Health].
	// queuesPrompts says that a prompt which is sent during a turn reaches the model at its next step.
	// The driver must then pass each prompt to the call's relay once the model has it.
	queuesPrompts bool
	// forgetsOnCancel says that a cancel during a request removes the whole turn from the conversation.
	forgetsOnCancel bool

	newDriver func(*call) driver
}

// A driver does for one call what is particular to its agent. The methods are listed in the order of their use.
type driver interface {
	// program says how to start the agent, and writes the files that this takes.
	program() (sdk.Program, error)
	// stateDirs returns the folders that the agent must be able to write to.
	stateDirs() []string
	// restore makes an earlier conversation ready to be loaded. For a fork it returns a copy.
	restore(ctx context.Context, earlier conversation) (conversation, error)
	// configure applies the settings to the open session, and adds what it learns to the call's health.
	configure(ctx context.Context) error
	// begin is the last step before the prompt. It makes sure that the MCP servers work.
	begin(ctx context.Context) error
	// hear sees each update of the turn before the call does.
	hear(update)
	// toolName returns the agent's own name for a tool that it has just announced, or else "".
	toolName(toolCall) string
	// permits answers a request for permission.
	permits(ctx context.Context, tool toolCall) bool
	// conclude settles what the turn has spent, and returns its real failure, if it has one.
	conclude(ctx context.Context, result promptResult, err error) error
	// close comes last, however the call has gone.
	close()
}

// Describe implements [sdk.Plugin].
func (p preset) Describe() sdk.Description {
	can := p.can
	can.Access = []sdk.Access{sdk.Read, sdk.Write, sdk.Full}
	can.Conversations, can.Images, can.Liveness, can.Messages = true, true, true, true
	can.Model, can.Instructions, can.MCP = true, true, true
	return sdk.Description{
		Name: p.name, Version: "0.1.0", Tool: p.tool, Capabilities: can, Options: p.options, Variables: p.variables,
	}
}

// An attachable is a preset whose tool can open a conversation on a terminal.
type attachable struct {
	preset
	resumeFlag string // The id of a session follows it.
	unset      sdk.NamePatterns
}

// Attach implements [sdk.Attacher]. Each reply is counted by itself, so the person's turns need no mark.
func (a attachable) Attach(_ context.Context, _ sdk.Settings, state string) (sdk.Attachment, error) {
	c, err := parseConversation(state)
	return sdk.Attachment{Args: []string{a.tool.Name, a.resumeFlag, c.Session}, Unset: a.unset}, err
}
