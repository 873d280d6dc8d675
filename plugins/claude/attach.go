package claude

import (
	"context"

	"github.com/flow/flow/sdk"
)

var _ sdk.Attacher = Runtime{}

// Attach implements [sdk.Attacher].
func (Runtime) Attach(_ context.Context, settings sdk.Settings, state string) (sdk.Attachment, error) {
	c, err := parseConversation(state)
	if err != nil {
		return sdk.Attachment{}, err
	}
	args := []string{tool.Name, "--resume=" + c.ID}
	if settings.Model != "" {
		args = append(args, "--model="+settings.Model)
	}
	c.Recount = true
	return sdk.Attachment{Args: args, Unset: outerVariables, Conversation: c.state()}, nil
}
