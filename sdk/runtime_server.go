package sdk

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/flow/flow/sdk/proto"
)

// runtimeServer puts a Runtime on the wire.
type runtimeServer struct {
	proto.UnimplementedRuntimeServer
	runtime Runtime

	stopped  chan struct{}
	stop     func()
	calling  sync.Mutex
	messages chan Message
}

func newRuntimeServer(runtime Runtime) *runtimeServer {
	stopped := make(chan struct{})
	return &runtimeServer{
		runtime: runtime, stopped: stopped, stop: sync.OnceFunc(func() { close(stopped) }), messages: make(chan Message),
	}
}

func (s *runtimeServer) Stop(context.Context, *proto.StopRequest) (*proto.StopResponse, error) {
	s.stop()
	return &proto.StopResponse{}, nil
}

// shutDown stops the call, if there is one, and lets it end its tool.
func (s *runtimeServer) shutDown() {
	s.stop()
	s.calling.Lock()
}

func (s *runtimeServer) Call(request *proto.Request, stream proto.Runtime_CallServer) error {
	forgetHandshake()
	s.calling.Lock()
	defer s.calling.Unlock()

	ctx, cancel := withTimeout(stream.Context(), request.GetTimeoutNs())
	defer cancel()
	go func() {
		select {
		case <-s.stopped:
			cancel()
		case <-ctx.Done():
		}
	}()

	var sending sync.Mutex
	send := func(event *proto.Event) error {
		sending.Lock()
		defer sending.Unlock()
		return stream.Send(event)
	}
	decoded := decodeRequest(request)
	decoded.Messages = s.messages
	answer, err := s.runtime.Call(ctx, decoded, func(event Event) {
		// A broken stream also ends ctx, which is how the runtime learns of it.
		_ = send(encodeEvent(event))
	})
	ending := encodeEnding(answer, err)
	ending.InTime = ctx.Err() == nil
	return send(ending)
}

func decodeRequest(r *proto.Request) Request {
	request := Request{
		Settings:     decodeSettings(r.GetSettings()),
		Prompt:       string(r.GetPrompt()),
		Schema:       r.GetSchema(),
		Conversation: string(r.GetConversation()),
		FilesDir:     string(r.GetFilesDir()),
		Wrapper:      string(r.GetWrapper()),
		MaxCostUSD:   r.GetMaxCostUsd(),
		Fork:         r.GetFork(),
	}
	for _, path := range r.GetNamed() {
		request.Named = append(request.Named, string(path))
	}
	for _, image := range r.GetImages() {
		request.Images = append(request.Images, Image{Path: string(image.GetPath()), MediaType: image.GetMediaType()})
	}
	return request
}

func encodeEvent(event Event) *proto.Event {
	var wire proto.Event
	switch e := event.(type) {
	case Conversation:
		wire.Event = &proto.Event_Conversation{Conversation: &proto.Conversation{State: []byte(e.State)}}
	case Configuration:
		wire.Event = &proto.Event_Configuration{Configuration: &proto.Configuration{
			Provider:    e.Provider,
			Model:       e.Model,
			Effort:      e.Effort,
			Permissions: e.Permissions,
			Tools:       e.Tools,
			McpServers:  e.MCPServers,
			Skills:      e.Skills,
			Subagents:   e.Subagents,
		}}
	case Text:
		wire.Event = &proto.Event_Text{Text: &proto.Text{Text: []byte(e.Text)}}
	case ToolUse:
		wire.Event = &proto.Event_ToolUse{ToolUse: &proto.ToolUse{Tool: validText(e.Tool), Detail: []byte(e.Detail)}}
	case ToolResult:
		wire.Event = &proto.Event_ToolResult{ToolResult: &proto.ToolResult{
			Tool: validText(e.Tool), Detail: []byte(e.Detail), Output: []byte(e.Output), Edit: []byte(e.Edit),
			Failed: e.Failed,
		}}
	case Refusal:
		wire.Event = &proto.Event_Refusal{Refusal: &proto.Refusal{Tool: validText(e.Tool), Detail: []byte(e.Detail)}}
	case Usage:
		wire.Event = &proto.Event_Usage{Usage: &proto.Usage{
			InputTokens:       e.InputTokens,
			CachedInputTokens: e.CachedInputTokens,
			OutputTokens:      e.OutputTokens,
			CostUsd:           e.CostUSD,
			Conversation:      []byte(e.Conversation),
		}}
	case Warning:
		wire.Event = &proto.Event_Warning{Warning: &proto.Warning{Message: []byte(e.Message)}}
	case Heard:
		wire.Event = &proto.Event_Heard{Heard: &proto.Heard{Id: e.ID}}
	case Alive:
		wire.Event = &proto.Event_Alive{Alive: &proto.Alive{}}
	case Compaction:
		wire.Event = &proto.Event_Compaction{Compaction: &proto.Compaction{}}
	case Stderr:
		wire.Event = &proto.Event_Stderr{Stderr: &proto.Stderr{Data: e.Data}}
	default:
		panic(fmt.Sprintf("sdk: emit takes an event by value, not %T", event))
	}
	return &wire
}

func encodeEnding(answer Answer, err error) *proto.Event {
	if err == nil && max(len(answer.Text), len(answer.Output)) > MaxAnswerBytes {
		err = fmt.Errorf("the answer is over the limit of %d MiB", MaxAnswerBytes>>20)
	}
	if err == nil {
		return &proto.Event{Event: &proto.Event_Answer{
			Answer: &proto.Answer{Text: []byte(answer.Text), Output: answer.Output, MayBeBlank: answer.MayBeBlank},
		}}
	}
	failure := &proto.Failure{Kind: string(Other), Message: []byte(err.Error())}
	if typed, ok := errors.AsType[*Failure](err); ok {
		failure.Kind = string(typed.Kind)
		if !typed.ResetsAt.IsZero() {
			failure.ResetsAt = typed.ResetsAt.Unix()
		}
	}
	return &proto.Event{Event: &proto.Event_Failure{Failure: failure}}
}
