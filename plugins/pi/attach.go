package pi

import (
	"context"

	"github.com/flow/flow/sdk"
)

var _ sdk.Attacher = Runtime{}

// Attach implements [sdk.Attacher]. Pi reports the cost of each reply, so the person's turns need no mark.
func (Runtime) Attach(_ context.Context, settings sdk.Settings, state string) (sdk.Attachment, error) {
	c, err := openConversation(sdk.Request{Settings: settings, Conversation: state})
	return sdk.Attachment{Args: []string{tool.Name, "--session", c.File}, Unset: outerVariables}, err
}
