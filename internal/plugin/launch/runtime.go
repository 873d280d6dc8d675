package launch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"sync/atomic"
	"time"

	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
	"github.com/flow/flow/sdk/proto"
)

// Call puts a request to a runtime, and passes its events to emit, one at a time.
// When ctx ends, the call is asked to stop and its last events are still read,
// so that what it spent is known; the error is then the context's cause. A call that
// ended before the context's deadline counts, however late its ending is read.
func (p *Plugin) Call(ctx context.Context, request sdk.Request, emit func(sdk.Event)) (sdk.Answer, error) {
	deadline, hasDeadline := ctx.Deadline()
	for message, err := range p.Messages(ctx, request) {
		switch {
		case err != nil:
			return sdk.Answer{}, err
		case message.Event != nil:
			emit(message.Event)
		case proc.CauseUnlessInTime(ctx, message.inTime) != nil:
			return sdk.Answer{}, context.Cause(ctx)
		case message.Failure != nil && !message.inTime && hasDeadline && time.Now().After(deadline):
			// The deadline has moved on since, but a plugin may have counted the time in which it was suspended.
			return sdk.Answer{}, &sdk.Failure{Kind: sdk.Passing, Message: "the call was ended after a suspension"}
		case message.Failure != nil:
			return sdk.Answer{}, message.Failure
		default:
			return *message.Answer, nil
		}
	}
	return sdk.Answer{}, cmp.Or(context.Cause(ctx), p.fault("ended its call with neither an answer nor a failure"))
}

// An IgnoredStopError is a plugin that ignored a request to stop.
type IgnoredStopError struct{ error }

// A Message is one item of a call's stream. At most one of its exported fields is set.
type Message struct {
	Event   sdk.Event
	Answer  *sdk.Answer
	Failure *sdk.Failure

	inTime bool // The answer or the failure came before the call's timeout.
}

// Messages is Call with nothing made of what the runtime sends, up to the end of its stream.
func (p *Plugin) Messages(ctx context.Context, request sdk.Request) iter.Seq2[Message, error] {
	return func(yield func(Message, error) bool) {
		client := proto.NewRuntimeClient(p.conn)
		streaming, hangUp := context.WithCancel(context.WithoutCancel(ctx))
		defer hangUp()
		var deaf atomic.Bool
		defer context.AfterFunc(ctx, func() {
			defer time.AfterFunc(proc.StopGrace, func() { deaf.Store(true); p.process.kill() }).Stop()
			// A plugin that fails to hear this is killed, as is one that ignores it.
			_, _ = client.Stop(streaming, &proto.StopRequest{})
			<-streaming.Done()
		})()

		encoded := p.encodeRequest(request)
		encoded.TimeoutNs = int64(proc.TimeLeft(ctx))
		stream, err := client.Call(streaming, encoded)
		go tell(streaming, client, request.Messages)
		for err == nil {
			var wire *proto.Event
			if wire, err = stream.Recv(); err == nil {
				// An empty message is an event from a newer protocol.
				if message := decodeMessage(wire); message.isKnown() && !yield(message, nil) {
					return
				}
			}
		}
		if deaf.Load() {
			yield(Message{}, errors.Join(context.Cause(ctx), &IgnoredStopError{p.fault("did not stop, and was killed")}))
		} else if !errors.Is(err, io.EOF) {
			yield(Message{}, p.explain(ctx, err))
		}
	}
}

func (m Message) isKnown() bool { return m.Event != nil || m.Answer != nil || m.Failure != nil }

func decodeMessage(wire *proto.Event) Message {
	if answer := wire.GetAnswer(); answer != nil {
		decoded := &sdk.Answer{Text: string(answer.GetText()), Output: answer.GetOutput(), MayBeBlank: answer.GetMayBeBlank()}
		return Message{Answer: decoded, inTime: wire.GetInTime()}
	}
	if failure := wire.GetFailure(); failure != nil {
		return Message{Failure: decodeFailure(failure), inTime: wire.GetInTime()}
	}
	return Message{Event: decodeEvent(wire)}
}

func (p *Plugin) encodeRequest(r sdk.Request) *proto.Request {
	request := &proto.Request{
		Settings:     p.encodeSettings(r.Settings),
		Prompt:       []byte(r.Prompt),
		Schema:       r.Schema,
		Conversation: []byte(r.Conversation),
		FilesDir:     []byte(r.FilesDir),
		Wrapper:      []byte(r.Wrapper),
		MaxCostUsd:   r.MaxCostUSD,
		Fork:         r.Fork,
	}
	for _, path := range r.Named {
		request.Named = append(request.Named, []byte(path))
	}
	for _, image := range r.Images {
		request.Images = append(request.Images, &proto.Image{Path: []byte(image.Path), MediaType: image.MediaType})
	}
	return request
}

func decodeFailure(f *proto.Failure) *sdk.Failure {
	failure := &sdk.Failure{Kind: sdk.FailureKind(f.GetKind()), Message: string(f.GetMessage())}
	if f.GetResetsAt() != 0 {
		failure.ResetsAt = time.Unix(f.GetResetsAt(), 0)
	}
	return failure
}

func decodeEvent(wire *proto.Event) sdk.Event {
	switch e := wire.GetEvent().(type) {
	case *proto.Event_Conversation:
		return sdk.Conversation{State: string(e.Conversation.GetState())}
	case *proto.Event_Configuration:
		c := e.Configuration
		return sdk.Configuration{
			Provider:    c.GetProvider(),
			Model:       c.GetModel(),
			Effort:      c.GetEffort(),
			Permissions: c.GetPermissions(),
			Tools:       c.GetTools(),
			MCPServers:  c.GetMcpServers(),
			Skills:      c.GetSkills(),
			Subagents:   c.GetSubagents(),
		}
	case *proto.Event_Text:
		return sdk.Text{Text: string(e.Text.GetText())}
	case *proto.Event_ToolUse:
		return sdk.ToolUse{Tool: e.ToolUse.GetTool(), Detail: string(e.ToolUse.GetDetail())}
	case *proto.Event_ToolResult:
		r := e.ToolResult
		return sdk.ToolResult{
			ToolUse: sdk.ToolUse{Tool: r.GetTool(), Detail: string(r.GetDetail())},
			Output:  string(r.GetOutput()), Edit: string(r.GetEdit()), Failed: r.GetFailed(),
		}
	case *proto.Event_Refusal:
		return sdk.Refusal{Tool: e.Refusal.GetTool(), Detail: string(e.Refusal.GetDetail())}
	case *proto.Event_Usage:
		return sdk.Usage{
			InputTokens:       e.Usage.GetInputTokens(),
			CachedInputTokens: e.Usage.GetCachedInputTokens(),
			OutputTokens:      e.Usage.GetOutputTokens(),
			CostUSD:           e.Usage.CostUsd,
			Conversation:      string(e.Usage.GetConversation()),
		}
	case *proto.Event_Warning:
		return sdk.Warning{Message: string(e.Warning.GetMessage())}
	case *proto.Event_Heard:
		return sdk.Heard{ID: e.Heard.GetId()}
	case *proto.Event_Alive:
		return sdk.Alive{}
	case *proto.Event_Compaction:
		return sdk.Compaction{}
	case *proto.Event_Stderr:
		return sdk.Stderr{Data: e.Stderr.GetData()}
	}
	return nil
}
