package codex

import (
	"bytes"
	"context"

	"github.com/flow/flow/sdk"
)

var _ sdk.Attacher = Runtime{}

// Attach implements [sdk.Attacher].
func (Runtime) Attach(ctx context.Context, settings sdk.Settings, state string) (sdk.Attachment, error) {
	c, err := parseConversation(state)
	if err != nil {
		return sdk.Attachment{}, err
	}
	args := []string{tool.Name, "resume", c.Thread}
	if settings.Model != "" {
		args = append(args, "--model="+settings.Model)
	}
	// A server in the background would keep the thread after the person has left. Not every version has one.
	const noDaemon = "--no-daemon"
	if help, _ := settings.Command(ctx, tool.Name, "resume", "--help").Output(); bytes.Contains(help, []byte(noDaemon)) {
		args = append(args, noDaemon)
	}
	c.Recount = true
	return sdk.Attachment{Args: args, Unset: outerVariables, Conversation: c.state()}, nil
}
