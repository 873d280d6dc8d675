package launch

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/flow/flow/sdk"
	"github.com/flow/flow/sdk/proto"
)

// tell passes messages on to a call, until ctx ends.
func tell(ctx context.Context, client proto.RuntimeClient, messages <-chan sdk.Message) {
	for {
		select {
		case <-ctx.Done():
			return
		case m := <-messages:
			// A message that the runtime does not report as heard goes into the next request.
			_, _ = client.Tell(ctx, &proto.Message{Id: m.ID, Text: []byte(m.Text)})
		}
	}
}

// ErrCannotAttach is a runtime that has no way to open a conversation for a person.
var ErrCannotAttach = errors.New("the runtime cannot attach")

// Attach asks a runtime how a person opens a conversation.
func (p *Plugin) Attach(ctx context.Context, settings sdk.Settings, conversation string) (sdk.Attachment, error) {
	request := &proto.AttachRequest{Settings: p.encodeSettings(settings), Conversation: []byte(conversation)}
	a, err := proto.NewRuntimeClient(p.conn).Attach(ctx, request)
	switch {
	case status.Code(err) == codes.Unimplemented:
		return sdk.Attachment{}, ErrCannotAttach
	case err != nil:
		return sdk.Attachment{}, p.explain(ctx, err)
	case len(a.GetArgs()) == 0:
		return sdk.Attachment{}, p.fault("named no program that opens the conversation")
	}
	return sdk.Attachment{
		Args: decodePaths(a.GetArgs()), Unset: a.GetUnset(), Conversation: string(a.GetConversation()),
	}, nil
}
