package codex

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

// reportLimit is the time for an interrupted CLI to save its thread and say what it spent.
const reportLimit = 1500 * time.Millisecond

// Call implements [sdk.Runtime].
func (Runtime) Call(ctx context.Context, request sdk.Request, emit func(sdk.Event)) (sdk.Answer, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	c := &call{emit: emit, abort: abort, running: map[string]string{}, totals: map[string]tokens{}}
	defer c.settle()
	c.pulse, c.workload.tools = sdk.StartPulse(emit), map[string]bool{}
	defer c.pulse.Stop()
	c.relay = sdk.NewRelay(request, emit, c.steer)
	defer c.relay.Stop()

	var err error
	if c.profile, err = newProfile(request.Settings); err != nil {
		return sdk.Answer{}, err
	}
	if c.conversation, err = parseConversation(request.Conversation); err != nil {
		return sdk.Answer{}, err
	}
	output, err := parseSchema(request.Schema)
	if err != nil {
		return sdk.Answer{}, err
	}
	turn, err := newTurn(request, output)
	if err != nil {
		return sdk.Answer{}, err
	}
	if c.server, err = connect(ctx, request.Settings, refusalsIn(emit), c.hear); err != nil {
		return sdk.Answer{}, err
	}
	defer c.server.Close()
	if err := c.prepare(ctx, request); err != nil {
		return sdk.Answer{}, err
	}
	if err := c.run(ctx, turn); err != nil {
		c.interrupt()
		return sdk.Answer{}, err
	}
	answer := sdk.Answer{Text: sdk.JoinReports(append(c.reports, c.answer)...)}
	if output != nil {
		answer.Text = output.plainText(answer.Text)
		if last := json.RawMessage(output.plainText(c.answer)); json.Valid(last) {
			answer.Output = last
		}
	}
	return answer, nil
}

// A call follows one turn from the prompt to the answer.
type call struct {
	profile      profile
	conversation conversation
	server       *server
	emit         func(sdk.Event)
	abort        context.CancelCauseFunc
	pulse        *sdk.Pulse
	workload     workload
	relay        *sdk.Relay
	steered      atomic.Pointer[turnEvent] // The relay sends its messages to this turn.

	configuration sdk.Configuration
	running       map[string]string // This maps each busy thread, a subagent's included, to its turn.
	answer        string            // The latest message is the answer until the agent goes on.
	reports       []string          // The agent has reported these before that message.
	spoke         bool              // A message has come since the last reply was charged.
	completed     bool

	retries   int         // This counts the retries since the model last replied.
	patience  *time.Timer // It runs while the server turns requests away.
	limitEnds time.Time   // This is exact, but only some servers give it.

	totals    map[string]tokens // Each thread has its own running total.
	asked     bool              // The prompt may have reached the model.
	rejected  bool              // The latest request ended in an error.
	uncounted bool              // Some reply broke off.
	charged   bool              // Some usage has been emitted.
}

// newTurn returns the parameters of a turn, but for its thread.
func newTurn(request sdk.Request, output *schema) (object, error) {
	input := []object{{"type": "text", "text": request.Prompt}}
	for _, image := range request.Images {
		if _, err := os.Stat(image.Path); err != nil { // the CLI would tell only the model
			return nil, fmt.Errorf("cannot send an image: %w", err)
		}
		input = append(input, object{"type": "localImage", "path": image.Path})
	}
	turn := object{"input": input}
	if output != nil {
		turn["outputSchema"] = output.strictRoot()
	}
	return turn, nil
}

// prepare brings the CLI to where it has a thread with the settings that were asked for.
func (c *call) prepare(ctx context.Context, request sdk.Request) error {
	m, err := c.server.readMachine(ctx, request.Dir)
	if err != nil {
		return err
	}
	if err := c.server.signIn(ctx, request.Settings, m); err != nil {
		return err
	}
	if c.configuration.Skills, err = c.server.loadSkills(ctx, request.Skills); err != nil {
		return err
	}
	settings, err := newThreadSettings(c.profile, m, request)
	if err != nil {
		return err
	}
	resumed := c.conversation.Thread
	t, err := c.openThread(ctx, settings, request)
	if err != nil {
		return err
	}
	c.configuration.Provider, c.configuration.Model = t.ModelProvider, t.Model
	c.configuration.Effort, c.configuration.Permissions = t.ReasoningEffort, t.Sandbox.Type
	c.emit(c.configuration)
	if err := t.check(c.profile, m); err != nil {
		return err
	}

	instructions := digest(request.Instructions)
	if resumed != "" && c.conversation.Instructions != instructions {
		if err := c.server.reinstruct(ctx, t.Thread.ID, request.Instructions); err != nil {
			return err
		}
	}
	c.conversation.Thread, c.conversation.Instructions = t.Thread.ID, instructions
	c.emit(sdk.Conversation{State: c.conversation.state()})
	return nil
}

// openThread also notes the total from which the thread's spending is counted.
func (c *call) openThread(ctx context.Context, settings threadSettings, request sdk.Request) (t thread, err error) {
	if request.Fork {
		original := c.conversation
		c.conversation = conversation{Instructions: original.Instructions, Recount: true}
		return c.server.forkThread(ctx, settings, original, request.Dir)
	}
	if !c.conversation.Recount {
		c.totals[c.conversation.Thread] = c.conversation.Charged
		defer func() { c.totals[t.Thread.ID] = c.conversation.Charged }()
	}
	return c.server.openThread(ctx, settings, c.conversation.Thread, request.Dir)
}

// steer gives a message to the turn. The CLI refuses one that comes too late, and flow then makes another call.
func (c *call) steer(text string) {
	if e := c.steered.Load(); e != nil {
		c.server.Request("turn/steer",
			object{"threadId": e.ThreadID, "expectedTurnId": e.Turn.ID, "input": []object{{"type": "text", "text": text}}})
	}
}

// run returns once the turn has an answer, and its subagents have finished too.
func (c *call) run(ctx context.Context, turn object) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	turn["threadId"], c.asked = c.conversation.Thread, true
	err := c.server.Call(ctx, "turn/start", turn, nil)
	if refused, ok := errors.AsType[*sdk.RPCError](err); ok {
		c.asked = false
		if strings.Contains(refused.Message, "maximum length") {
			return &sdk.Failure{Kind: sdk.Context, Message: refused.Message}
		}
	}
	for err == nil && (!c.completed || len(c.running) > 0) {
		_, err = c.server.Next(ctx)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil && strings.TrimSpace(c.answer) == "":
		return errors.New("codex ended its turn without an answer")
	default:
		return err
	}
}

// interrupt ends the turns under way, upon which the CLI counts the replies whose tool calls it cuts short.
func (c *call) interrupt() {
	ctx, cancel := context.WithTimeout(context.Background(), reportLimit)
	defer cancel()
	for thread, turn := range c.running {
		c.server.Request("turn/interrupt", object{"threadId": thread, "turnId": turn})
	}
	for len(c.running) > 0 {
		if _, err := c.server.Next(ctx); err != nil {
			return
		}
	}
}
