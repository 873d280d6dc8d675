package launch

import (
	"context"
	"time"

	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
	"github.com/flow/flow/sdk/proto"
)

// Call puts a request to a runtime, and passes its events to emit, one at a time.
// When ctx ends, the call is asked to stop and its last events are still read,
// so that what it spent is known; the error is then the context's cause.
func (p *Plugin) Call(ctx context.Context, request sdk.Request, emit func(sdk.Event)) (sdk.Answer, error) {
	client := proto.NewRuntimeClient(p.conn)
	streaming, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	defer context.AfterFunc(ctx, func() {
		deaf := time.AfterFunc(proc.StopGrace, p.process.kill)
		defer deaf.Stop()
		// A plugin that fails to hear this is killed, as is one that ignores it.
		_, _ = client.Stop(streaming, &proto.StopRequest{})
		<-streaming.Done()
	})()

	stream, err := client.Call(streaming, p.encodeRequest(request))
	if err != nil {
		return sdk.Answer{}, p.explain(ctx, err)
	}
	for {
		wire, err := stream.Recv()
		switch {
		case err != nil:
			return sdk.Answer{}, p.explain(ctx, err)
		case ctx.Err() != nil && (wire.GetAnswer() != nil || wire.GetFailure() != nil):
			return sdk.Answer{}, context.Cause(ctx)
		case wire.GetAnswer() != nil:
			return sdk.Answer{Text: string(wire.GetAnswer().GetText()), Output: wire.GetAnswer().GetOutput()}, nil
		case wire.GetFailure() != nil:
			return sdk.Answer{}, decodeFailure(wire.GetFailure())
		}
		if event := decodeEvent(wire); event != nil {
			emit(event)
		}
	}
}

func (p *Plugin) encodeRequest(r sdk.Request) *proto.Request {
	request := &proto.Request{
		Settings:     p.encodeSettings(r.Settings),
		Prompt:       []byte(r.Prompt),
		Schema:       r.Schema,
		Conversation: []byte(r.Conversation),
		FilesDir:     []byte(r.FilesDir),
		MaxCostUsd:   r.MaxCostUSD,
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

// decodeEvent returns nil for an event from a newer protocol.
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
	case *proto.Event_Compaction:
		return sdk.Compaction{}
	case *proto.Event_Stderr:
		return sdk.Stderr{Data: e.Stderr.GetData()}
	}
	return nil
}
