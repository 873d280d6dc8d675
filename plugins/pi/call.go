package pi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/flow/flow/sdk"
)

// startLimit is for Pi to load its extensions, or to connect its MCP servers.
const startLimit = 45 * time.Second

// Call implements [sdk.Runtime].
func (Runtime) Call(ctx context.Context, request sdk.Request, emit func(sdk.Event)) (sdk.Answer, error) {
	c := &call{emit: emit, meter: meter{emit: emit}, tools: map[string]toolEvent{}}
	defer c.meter.settle()
	c.pulse = sdk.StartPulse(emit)
	defer c.pulse.Stop()
	c.relay = sdk.NewRelay(request, emit, func(text string) { c.cli.Send(input{Type: "steer", Message: text}) })
	defer c.relay.Stop()
	c.pulse.SetWorking(true) // The start has a limit of its own.
	answer, err := c.run(ctx, request)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return answer, err
}

// A call follows one process of the CLI.
type call struct {
	profile   profile
	extension string // This is the path of flow's own extension.
	cli       *sdk.Process
	emit      func(sdk.Event)
	pulse     *sdk.Pulse
	relay     *sdk.Relay

	report    report
	notice    string // This is the latest notice that an extension gave.
	responded bool   // Pi has dealt with the latest command.
	prompted  bool
	settled   bool
	failure   error // It is the first thing that went wrong, and ends the call.

	images     int                  // This counts the prompt's images, until Pi has shown that it read them.
	tools      map[string]toolEvent // The start of each tool call that is under way is kept by its id.
	answeredBy string               // This model gave the latest reply.
	meter      meter
	turn       turn
}

func (c *call) run(ctx context.Context, request sdk.Request) (sdk.Answer, error) {
	prompt, err := newPrompt(request)
	if err != nil {
		return sdk.Answer{}, err
	}
	if err := c.open(ctx, request); err != nil {
		return sdk.Answer{}, err
	}
	defer c.cli.Close()
	if err := c.verify(request); err != nil {
		return sdk.Answer{}, err
	}
	state := conversation{session: c.report.Session, Model: c.report.fullModel(), Restricted: c.profile.Tools != nil}
	c.emit(sdk.Conversation{State: state.state()})
	defer func() {
		c.relay.Stop()
		c.cli.Close()
		c.emit(sdk.Conversation{State: state.measured().state()})
	}()
	c.emit(c.report.configuration(c.profile))

	c.prompted, c.images, c.meter.priced = true, len(prompt.Images), c.report.Listed
	c.pulse.SetWorking(false)
	c.cli.Send(prompt)
	if err := c.follow(&c.settled); err != nil {
		c.abandon(err)
		return sdk.Answer{}, err
	}
	return c.turn.answer()
}

// abandon stops Pi and hears it out, since it may have begun another request by now.
func (c *call) abandon(cause error) {
	c.cli.Stop(cause)
	for line := range c.cli.Lines() {
		_ = c.handle(line) // The first failure stands.
	}
}

func (c *call) fail(err error) { c.failure = cmp.Or(c.failure, err) }

// open starts Pi in the request's conversation.
func (c *call) open(ctx context.Context, request sdk.Request) error {
	earlier, err := openConversation(request)
	if err != nil {
		return err
	}
	if c.profile, err = newProfile(request.Settings); err != nil {
		return err
	}
	// Pi would replace a conversation's model once it has no key for it.
	c.profile.Model = cmp.Or(c.profile.Model, earlier.Model)
	if err := request.CheckWrapper(ctx); err != nil {
		return err
	}
	env, err := jobEnv(request)
	if err != nil {
		return err
	}
	return c.start(ctx, request.TempDir, earlier.args(c.profile), env)
}

func (c *call) start(ctx context.Context, scratch string, args, env []string) (err error) {
	if c.extension, err = installExtension(c.profile.Settings, scratch); err != nil {
		return fmt.Errorf("storing flow's extension for pi: %w", err)
	}
	// Node.js and Pi keep compiled code in the temporary folder. That of the call starts empty, and
	// commands can write to it, so Pi starts with the extension's folder, and the extension changes back.
	env = append(env, "TMPDIR="+filepath.Dir(c.extension))
	args = slices.Concat(c.profile.args(), []string{"--extension", c.extension}, args)
	c.cli, err = c.profile.Start(ctx, sdk.Program{Name: tool.Name, Args: args, Unset: outerVariables, Env: env}, c.emit)
	return err
}

// verify makes sure that Pi will do as it was asked, before anything is spent.
func (c *call) verify(request sdk.Request) error {
	if err := c.ask(reportCommand); err != nil {
		return err
	}
	if err := c.report.honours(c.profile); err != nil {
		return err
	}
	if len(request.Images) > 0 && !c.report.TakesImages {
		return fmt.Errorf("the model %s takes no images, or pi's settings block them", c.report.fullModel())
	}
	if len(request.MCPServers) > 0 {
		return c.awaitServers()
	}
	return nil
}

// ask runs a slash command, which does not reach the model.
func (c *call) ask(command string) error {
	defer time.AfterFunc(startLimit, func() {
		c.cli.Stop(errors.New("its extensions and MCP servers were not ready in " + startLimit.String()))
	}).Stop()
	c.responded = false
	c.cli.Send(input{Type: "prompt", Message: command})
	return c.follow(&c.responded)
}

// follow handles events until one of them sets done or fails the call.
func (c *call) follow(done *bool) error {
	for line := range c.cli.Lines() {
		if c.fail(c.handle(line)); *done || c.failure != nil {
			return c.failure
		}
	}
	return c.cli.BrokeOff("pi ended early")
}
