package claude

import (
	"context"

	"github.com/flow/flow/sdk"
)

// Call implements [sdk.Runtime].
func (Runtime) Call(ctx context.Context, request sdk.Request, emit func(sdk.Event)) (sdk.Answer, error) {
	c := &call{emit: emit, stderr: sdk.NewStderrWriter(emit), details: map[string]string{}, refused: map[string]bool{}}
	defer c.settle()
	if err := c.start(ctx, request); err != nil {
		return sdk.Answer{}, err
	}
	if c.sandboxed {
		defer useSandboxIn(request.Dir)()
		defer useSandboxIn(request.FilesDir)()
	}
	defer context.AfterFunc(ctx, c.cli.interrupt)()

	for line, err := range sdk.Lines(c.cli.output) {
		if err == nil {
			err = c.handle(line)
		}
		if err != nil {
			c.fail(err)
		}
	}
	exit := c.cli.wait()

	switch {
	case ctx.Err() != nil:
		return sdk.Answer{}, context.Cause(ctx)
	case c.finished:
		return *c.answer, nil
	case c.failure != nil:
		return sdk.Answer{}, c.failure
	default:
		return sdk.Answer{}, brokeOff("claude ended without an answer", exit, c.stderr)
	}
}

// A call follows one process of the CLI from the prompt to the answer.
type call struct {
	profile      profile
	conversation conversation
	sandboxed    bool
	cli          *process
	emit         func(sdk.Event)
	stderr       *sdk.StderrWriter

	applied appliedSettings
	model   string            // the one in use; empty before the first turn
	details map[string]string // of tool calls, by id
	refused map[string]bool   // likewise
	tasks   []task
	turn    turn
	faults  faults

	worktreeAsked bool
	delegatedFrom []string // the directories in which the agent was when it started subagents

	charged    bool // some usage was emitted
	unreported bool // the model may have been paid since

	answer   *sdk.Answer // of the latest turn, which need not be the last
	report   string      // the text of an earlier turn's answer, which a notification's turn adds to
	reminded bool        // the agent has been sent lastTurn
	interim  bool        // a turn ended while subagents were at work
	finished bool        // answer is the final one
	failure  error       // the first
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
	c.sandboxed = c.profile.sandboxed(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	in, err := newInvocation(c.profile, request, c.conversation, c.sandboxed)
	if err != nil {
		return err
	}
	inputs := []input{askForHooks, askSettings, prompt}
	if c.conversation.ID != "" {
		inputs = []input{askForHooks, askSettings, askOpeningUsage, prompt}
	}
	c.cli, err = start(c.profile, in, c.stderr, inputs...)
	return err
}

// fail ends the call, whose remaining events still say what it spent.
func (c *call) fail(err error) {
	if c.failure == nil && !c.finished {
		c.failure = err
		c.cli.interrupt()
	}
}

// finish takes the latest answer as final, and ends any background commands.
func (c *call) finish() {
	c.finished = true
	if len(c.tasks) > 0 {
		c.cli.stop()
	} else {
		c.cli.finish()
	}
}

func (c *call) charge(now totals) {
	c.emit(c.conversation.charge(now))
	c.charged, c.unreported = true, false
}

// settle has the last word on a cost that the CLI did not report.
func (c *call) settle() {
	switch {
	case c.unreported:
		c.emit(sdk.Usage{})
	case !c.charged:
		c.emit(sdk.Usage{CostUSD: new(0.0)})
	}
}
