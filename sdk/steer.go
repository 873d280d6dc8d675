package sdk

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/flow/flow/sdk/proto"
)

// A Message is a person's word to an agent that is at work. See Request.Messages.
type Message struct {
	ID   string
	Text string // to reach the model as written; it does not start with "/"
}

// An Attacher is a [Runtime] whose tool a person can use on a terminal.
type Attacher interface {
	// Attach says how to open a conversation in Settings.Dir. It is flow that starts the program.
	Attach(ctx context.Context, settings Settings, conversation string) (Attachment, error)
}

// An Attachment is a program that opens a conversation for a person. It outlives the plugin and Settings.TempDir.
type Attachment struct {
	Args  []string     // the program and its arguments
	Unset NamePatterns // as in [Program]
	// Conversation, if set, is the new state, which flow stores before it starts the program.
	// A runtime that goes by running totals notes here that the next call must not charge the person's turns.
	Conversation string
}

func (s *runtimeServer) Tell(ctx context.Context, message *proto.Message) (*proto.TellResponse, error) {
	select {
	case s.messages <- Message{ID: message.GetId(), Text: string(message.GetText())}:
	case <-ctx.Done():
	case <-s.stopped:
	}
	return &proto.TellResponse{}, nil
}

func (s *runtimeServer) Attach(ctx context.Context, request *proto.AttachRequest) (*proto.Attachment, error) {
	attacher, can := s.runtime.(Attacher)
	if !can {
		return nil, status.Error(codes.Unimplemented, "the runtime has no Attach")
	}
	a, err := attacher.Attach(ctx, decodeSettings(request.GetSettings()), string(request.GetConversation()))
	if err != nil {
		return nil, shortError(err)
	}
	attachment := &proto.Attachment{Unset: a.Unset, Conversation: []byte(a.Conversation)}
	for _, arg := range a.Args {
		attachment.Args = append(attachment.Args, []byte(arg))
	}
	return attachment, nil
}
