package claude

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/flow/flow/sdk"
)

// reportLimit is the time for an interrupted CLI to say what it spent.
const reportLimit = time.Second

// Call implements [sdk.Runtime].
func (Runtime) Call(ctx context.Context, request sdk.Request, emit func(sdk.Event)) (sdk.Answer, error) {
	c := &call{emit: emit, wrapper: request.Wrapper, uses: map[string]sdk.ToolUse{}, refused: map[string]bool{}}
	defer c.settle()
	c.pulse = sdk.StartPulse(emit)
	defer c.pulse.Stop()
	c.relay = sdk.NewRelay(request, emit, func(text string) { c.cli.Send(sayVerbatim(textBlock(text))) })
	defer c.relay.Stop()
	if err := c.start(ctx, request); err != nil {
		return sdk.Answer{}, err
	}
	if c.sandboxed {
		defer useSandboxIn(request.Dir)()
		defer useSandboxIn(request.FilesDir)()
	}
	defer c.cli.Close()
	defer context.AfterFunc(ctx, c.interrupt)()

	for line := range c.cli.Lines() {
		if err := c.handle(line); err != nil {
			c.fail(err)
		}
	}
	switch {
	case ctx.Err() != nil:
		return sdk.Answer{}, context.Cause(ctx)
	case c.finished:
		return *c.answer, nil
	case c.failure != nil:
		return sdk.Answer{}, c.failure
	default:
		return sdk.Answer{}, c.cli.BrokeOff("claude ended without an answer")
	}
}

// A call follows one process of the CLI from the prompt to the answer.
type call struct {
	profile      profile
	conversation conversation
	sandboxed    bool
	wrapper      string
	cli          *sdk.Process
	emit         func(sdk.Event)
	pulse        *sdk.Pulse
	relay        *sdk.Relay
	interrupting sync.Once

	applied appliedSettings
	model   string                 // The model in use is unknown before the first turn.
	uses    map[string]sdk.ToolUse // Each tool call is kept by its id.
	refused map[string]bool        // These tool calls have been reported as refused.
	tasks   []task
	turn    turn
	faults  faults

	lastMessage string // This is the id of the latest message in the conversation.

	worktreeAsked bool
	delegatedFrom []string // The agent was in these directories when it started subagents.

	charged    bool // Some usage has been emitted.
	unreported bool // The model may have been paid since the last usage.
	// toolUses wait for the cost of their reply, since flow decides at a tool's use whether the budget lets a call go on.
	// Results that come meanwhile wait behind them.
	toolUses []sdk.Event

	answer   *sdk.Answer // This is the latest turn's answer, and another turn may follow.
	report   string      // A turn that a notification starts adds to this earlier answer.
	reminded bool        // The agent has been sent lastTurn.
	interim  bool        // A turn ended while subagents were at work.
	finished bool        // The answer is the final one.
	failure  error       // Only the first failure is kept.
}

func (c *call) start(ctx context.Context, request sdk.Request) (err error) {
	if c.profile, err = newProfile(request.Settings); err != nil {
		return err
	}
	if c.conversation, err = openConversation(request); err != nil {
		return err
	}
	prompt, err := newPrompt(request)
	if err != nil {
		return err
	}
	if c.sandboxed, err = c.profile.confinement(ctx, request); err != nil || ctx.Err() != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	in, err := newInvocation(c.profile, request, c.conversation)
	if err != nil {
		return err
	}
	if c.cli, err = request.Start(context.WithoutCancel(ctx), c.profile.program(in.args, in.env), c.emit); err != nil {
		return err
	}
	c.cli.Send(askForHooks)
	c.cli.Send(askSettings)
	if request.Conversation != "" {
		c.cli.Send(askOpeningUsage)
	}
	c.cli.Send(prompt)
	return nil
}

// interrupt ends the work at once and asks for the totals, whose arrival stops
// the CLI. A bare SIGINT reports none if it comes between turns.
func (c *call) interrupt() {
	c.interrupting.Do(func() {
		c.relay.Stop()
		time.AfterFunc(reportLimit, func() { c.cli.Stop(nil) })
		c.cli.Send(askInterrupt)
		c.cli.Send(askClosingUsage)
	})
}

// fail ends the call, whose remaining events still say what it spent.
func (c *call) fail(err error) {
	if c.failure == nil && !c.finished {
		c.failure = err
		c.interrupt()
	}
}

// finish takes the latest answer as final, and ends any background commands.
func (c *call) finish() {
	c.finished = true
	if len(c.tasks) > 0 {
		c.cli.Stop(nil)
	} else {
		c.cli.CloseInput()
	}
}

func (c *call) charge(now totals) {
	c.reportToolUses()
	c.emit(c.conversation.charge(now))
	c.charged, c.unreported = true, false
}

// chargeSoFar reports what a turn has spent before its end. Its next request may already be under way.
func (c *call) chargeSoFar(now totals) {
	if usage := c.conversation.charge(now); usage.InputTokens+usage.CachedInputTokens+usage.OutputTokens > 0 {
		c.emit(usage)
		c.charged = true
	}
}

func (c *call) reportToolUses() {
	for _, use := range c.toolUses {
		c.emit(use)
	}
	c.toolUses = nil
}

// settle has the last word on a cost that the CLI did not report.
func (c *call) settle() {
	c.reportToolUses()
	switch {
	case c.unreported:
		c.emit(sdk.Usage{})
	case !c.charged:
		c.emit(sdk.Usage{CostUSD: new(0.0)})
	}
}
