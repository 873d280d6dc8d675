package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/flow/flow/sdk"
)

// cancelLimit is for the agent to end a turn that flow has cancelled, and then for its driver to conclude that.
const cancelLimit = time.Second

// Call implements [sdk.Runtime].
func (p preset) Call(ctx context.Context, request sdk.Request, emit func(sdk.Event)) (sdk.Answer, error) {
	c := p.newCall(request, emit)
	defer c.meter.settle()
	defer c.close()
	c.pulse.SetWorking(true) // The start has a limit of its own.
	answer, err := c.run(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return answer, err
}

// A call follows one process of the agent. Another goroutine may use its emit, meter, pulse, relay and abort.
type call struct {
	preset   preset
	driver   driver
	request  sdk.Request
	checking bool // There will be no prompt.
	emit     func(sdk.Event)
	meter    meter
	pulse    *sdk.Pulse
	relay    *sdk.Relay
	abort    context.CancelCauseFunc // It ends the turn with a failure.

	process      *sdk.Process
	rpc          *sdk.RPC
	agent        initializeResult
	session      session
	health       sdk.Health
	conversation conversation

	// turnContext is nil until the prompt is sent. Updates before that replay the conversation.
	turnContext context.Context
	unanswered  atomic.Int32 // This counts prompts.
	reply       reply
	tools       map[string]*tool // These are unfinished, by their ids.
	// stoppedInCommand says that flow has stopped the turn while a command ran, and so while no request was under way.
	stoppedInCommand bool
	// The turn has been cancelled for the messages in due. Those in sent have gone out since, and wait for a sign of life.
	due, sent []sdk.Message
}

func (p preset) newCall(request sdk.Request, emit func(sdk.Event)) *call {
	c := &call{
		preset: p, request: request, emit: emit, pulse: sdk.StartPulse(emit),
		meter: meter{emit: emit}, reply: reply{emit: emit}, tools: map[string]*tool{},
	}
	c.relay = sdk.NewRelay(request, emit, func(text string) { c.send(contentBlock{Type: "text", Text: text}) })
	c.driver = p.newDriver(c)
	return c
}

func (c *call) close() {
	c.relay.Stop()
	c.driver.close()
	if c.process != nil {
		c.process.Close()
	}
	c.pulse.Stop()
}

func (c *call) run(ctx context.Context) (sdk.Answer, error) {
	ctx, c.abort = context.WithCancelCause(ctx)
	defer c.abort(nil)
	if err := c.open(ctx); err != nil {
		return sdk.Answer{}, err
	}
	prompt, err := c.prompt()
	if err != nil {
		return sdk.Answer{}, err
	}
	c.save()
	defer c.save()
	c.emit(c.configuration())

	c.turnContext = ctx
	c.pulse.SetWorking(false)
	c.send(prompt...)
	result, err := c.await(ctx)
	c.relay.Stop()
	ending := ctx
	if ctx.Err() != nil {
		err = context.Cause(ctx)
		var cancel context.CancelFunc
		ending, cancel = context.WithTimeout(context.WithoutCancel(ctx), 2*cancelLimit)
		defer cancel()
		c.cancelTurn(ending)
	}
	if err = c.driver.conclude(ending, result, err); err != nil {
		return sdk.Answer{}, err
	}
	return c.reply.answer(result.StopReason)
}

func (c *call) save() {
	if !c.health.Lacks.Conversations {
		c.emit(sdk.Conversation{State: c.conversation.state()})
	}
}

func (c *call) prompt() ([]contentBlock, error) {
	text := c.request.Prompt
	if c.request.Instructions != "" {
		text = "# Instructions\n\n" + c.request.Instructions + "\n\n# Request\n\n" + text
	} else if start := strings.TrimSpace(text); strings.HasPrefix(start, "/") || strings.HasPrefix(start, "$") {
		text = "# Request\n\n" + text // Otherwise the agent would take it for one of its own commands.
	}
	blocks := []contentBlock{{Type: "text", Text: text}}
	for _, image := range c.request.Images {
		data, err := os.ReadFile(image.Path)
		if err != nil {
			return nil, fmt.Errorf("reading an image: %w", err)
		}
		blocks = append(blocks, contentBlock{Type: "image", Data: data, MimeType: image.MediaType})
	}
	return blocks, nil
}

func (c *call) send(prompt ...contentBlock) {
	c.unanswered.Add(1)
	c.rpc.Request("session/prompt", object{"sessionId": c.conversation.Session, "prompt": prompt})
}

// await follows the turn until every prompt has its response, and returns the last. An error may be an [*sdk.RPCError].
func (c *call) await(ctx context.Context) (result promptResult, err error) {
	for c.unanswered.Load() > 0 {
		m, err := c.rpc.Next(ctx)
		if err != nil {
			return result, err
		}
		if m.Method != "" || m.Result == nil && m.Error == nil {
			continue
		}
		c.relay.Stop()
		c.unanswered.Add(-1)
		if m.Error != nil {
			return result, m.Error
		}
		result = promptResult{}
		if err := json.Unmarshal(m.Result, &result); err != nil {
			return result, fmt.Errorf("the agent's response to the prompt: %w", err)
		}
		if len(c.due) > 0 && c.turnContext.Err() == nil {
			c.sendDue()
		}
	}
	return result, nil
}

// cancelTurn stops the agent's work, and its commands with it.
func (c *call) cancelTurn(ctx context.Context) {
	c.stoppedInCommand = c.running(func(t *tool) bool { return t.ToolKind == "execute" })
	if c.preset.forgetsOnCancel && !c.working() {
		c.process.Stop(nil)
		c.process.Close()
		return
	}
	ctx, cancel := context.WithTimeout(ctx, cancelLimit)
	defer cancel()
	c.rpc.Notify("session/cancel", object{"sessionId": c.conversation.Session})
	_, _ = c.await(ctx) // The reason for the cancel stands.
}

func (c *call) handle(m sdk.RPCMessage) any {
	switch m.Method {
	case "session/update":
		var params struct {
			SessionID string
			Update    update
		}
		// Agents may add to the protocol, so a field of another type is passed over.
		err := json.Unmarshal(m.Params, &params)
		_, isOtherType := errors.AsType[*json.UnmarshalTypeError](err)
		if (err == nil || isOtherType) && c.turnContext != nil && params.SessionID == c.conversation.Session {
			c.onUpdate(params.Update)
		}
	case "session/request_permission":
		var request permissionRequest
		if json.Unmarshal(m.Params, &request) == nil {
			return object{"outcome": c.onPermission(request)}
		}
	}
	return nil
}

func (c *call) onUpdate(u update) {
	c.driver.hear(u)
	switch u.Kind {
	case "agent_message_chunk":
		if err := c.reply.add(u.MessageID, u.text()); err != nil {
			c.abort(err)
		}
	case "tool_call", "tool_call_update":
		c.onTool(u.toolCall)
	case "agent_thought_chunk", "plan":
	default:
		return
	}
	c.pulse.Beat()
	c.confirmSent()
}
