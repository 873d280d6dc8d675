package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/flow/flow/sdk/proto"
)

// An agent repeats all that its conversation has said, and lists its directory.
type agent struct {
	proto.UnimplementedRuntimeServer
	stopped chan struct{}
}

func (a *agent) Stop(context.Context, *proto.StopRequest) (*proto.StopResponse, error) {
	if !has("stopping") {
		close(a.stopped)
	}
	return &proto.StopResponse{}, nil
}

func (a *agent) Call(r *proto.Request, stream proto.Runtime_CallServer) error {
	prompt := string(r.GetPrompt())
	fail := func(kind string) error {
		return stream.Send(&proto.Event{Event: &proto.Event_Failure{Failure: &proto.Failure{Kind: kind}}})
	}
	history, known := strings.CutPrefix(string(r.GetConversation()), "said:")
	switch {
	case has("panics"):
		panic("out of luck")
	case !known && history != "" && !has("lost conversation"):
		return fail("conversation_lost")
	case strings.Contains(prompt, "sleep 600"):
		_ = stream.Send(&proto.Event{Event: &proto.Event_ToolUse{ToolUse: &proto.ToolUse{Tool: "sleep"}}})
		<-a.stopped
		return fail("other")
	case strings.Contains(prompt, "sleep 4"):
		_ = stream.Send(&proto.Event{Event: &proto.Event_ToolUse{ToolUse: &proto.ToolUse{Tool: "sleep"}}})
		for range either("signs of life", 4, 0) {
			_ = stream.Send(&proto.Event{Event: &proto.Event_Alive{Alive: &proto.Alive{}}})
		}
	}

	// A count is a long answer.
	tokens := func(said string) int64 { return 1 + 500*int64(strings.Count(said, "Count")) }
	usage := &proto.Usage{
		OutputTokens: tokens(either("running tokens", prompt, history+prompt)),
		CostUsd:      new(float64(tokens(either("running cost", prompt, history+prompt))) / 1e6),
		Conversation: []byte("said:" + history + prompt),
	}
	if err := stream.Send(&proto.Event{Event: &proto.Event_Usage{Usage: usage}}); err != nil {
		return err
	}
	if has("secrets") {
		fmt.Fprintln(os.Stderr, strconv.Quote(fmt.Sprintf("%s", r.GetSettings().GetEnv())))
		time.Sleep(100 * time.Millisecond) // for go-plugin to pass it on
	}
	ending := &proto.Event{Event: &proto.Event_Answer{Answer: answer(r, either("conversations", history, ""))}}
	for range either("two endings", either("no ending", 1, 0), 2) {
		if err := stream.Send(ending); err != nil {
			return err
		}
	}
	return nil
}

func answer(r *proto.Request, history string) *proto.Answer {
	prompt := string(r.GetPrompt())
	entries, _ := os.ReadDir(either("working directory", string(r.GetSettings().GetDir()), "/"))
	text := fmt.Sprint(history, either("large request", prompt, prompt[:min(len(prompt), 64<<10)]), entries)
	if len(r.GetImages()) > 0 && !has("images") {
		text += "green"
	}
	return &proto.Answer{Text: []byte(text), Output: []byte(either("typed output", `{"leg_count": 8}`, ""))}
}
