package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/sdk"
)

// call makes one call in a plugin process of its own, and returns how many processes it left.
func (c *Caller) call(ctx context.Context, task *Task, t turn) (leftovers int, err error) {
	if err := c.admit(ctx, task.Path); err != nil {
		return 0, err
	}
	defer c.leave()
	runtime := c.Runtimes[task.Agent.Runtime]
	health := runtime.healthOf(task.Agent)
	record, sent, err := c.prepare(task, t, runtime.Description.Capabilities)
	if err != nil {
		return 0, err
	}
	request := sdk.Request{
		Settings:     task.Settings,
		Prompt:       record.Request, // as it was recorded, and so without secrets
		Schema:       record.Schema,
		Conversation: t.conversation.State,
		Fork:         t.conversation.Inherited,
		FilesDir:     c.Journal.FilesDir(),
	}
	request.Dir = record.Dir
	plugin, err := c.start(ctx, task, &request)
	if err != nil {
		return 0, err
	}
	defer func() {
		leftovers = plugin.Close()
		err = errors.Join(err, plugin.Survivors())
	}()

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	l := newListener(c, task, record, abort)
	defer c.enforce(l, false)
	if l.inRequest = t.messages; runtime.Description.Capabilities.Messages {
		request.Messages = c.relay(ctx, task.Path, t.messages)
	}
	looks, err := l.offerLooks(ctx, plugin, &request)
	if err != nil {
		return 0, err
	}
	defer looks.close()
	if err := l.begin(health, t.afterLoss); err != nil {
		return 0, err
	}
	if health.Priced { // otherwise the tool would go by prices that it has guessed
		request.MaxCostUSD = record.LimitUSD
	}
	for _, image := range record.Images {
		request.Images = append(request.Images, sdk.Image{Path: c.Journal.Join(image.File), MediaType: image.MediaType})
	}
	hear := l.hear
	if runtime.Description.Capabilities.Liveness {
		hear = notingLife(l.hear, watchForStall(ctx, task.Agent, looks.underWay, abort))
	}
	answer, callErr := plugin.Call(ctx, request, hear)
	runtime.memory.forgetAfter(callErr)
	record.Looks = looks.close()
	if callErr == nil && answer.Blank() && !answer.MayBeBlank {
		callErr = &sdk.Failure{Kind: sdk.Other, Message: "the agent ended without an answer: its reply is empty"}
	}
	if callErr == nil {
		l.heardRequest()
	}
	_, overBudget := errors.AsType[*BudgetError](callErr)
	if overBudget || callErr != nil && ctx.Err() == nil && l.isAtLimit() {
		// A tool that stops at its limit has a word for that, but this is the cause.
		callErr = cmp.Or(c.balance().spent(), callErr)
	}

	end := &event.CallEnd{Call: record.Call, Model: record.Model()}
	if callErr != nil {
		end.Failure = FailureOf(callErr)
	} else if end.Answer, err = c.accept(task, answer, runtime.Description.Capabilities, record); err != nil {
		return 0, err
	} else if !l.compacted {
		end.Received = sent
	}
	if err := l.finish(end); err != nil {
		return 0, err
	}
	return 0, Explain(task.Agent, callErr)
}

// notingLife returns hear, which also calls sawLife for each event that shows the agent to be at work.
func notingLife(hear func(sdk.Event), sawLife func()) func(sdk.Event) {
	return func(e sdk.Event) {
		switch e.(type) {
		case sdk.Stderr, sdk.Warning: // A tool that retries in vain gives these.
		default:
			sawLife()
		}
		hear(e)
	}
}

// prepare composes a call's request, and begins its record.
func (c *Caller) prepare(task *Task, t turn, can sdk.Capabilities) (*event.CallRecord, map[string]string, error) {
	record := &event.CallRecord{
		Stage:        task.Path,
		Runtime:      task.Agent.Runtime,
		Conversation: task.Conversation,
		New:          !t.continues(),
		Started:      time.Now().UTC(),
		Prompt:       task.Prompt,
		Settings:     settingsRecord(task.Settings),
	}
	var err error
	if record.Dir, err = workDir(task, t); err != nil {
		return nil, nil, err
	}
	var lastAnswer string
	if t.work.Answer != nil {
		if lastAnswer, err = c.Journal.Text(t.work.Answer.Text); err != nil {
			return nil, nil, err
		}
	}
	r := compose(task, t, can, lastAnswer)
	record.Request, record.Images, record.Omitted = r.text.String(), r.images, r.omitted
	if task.Output != nil && can.TypedOutput {
		record.Schema = askedType(*task.Output, can).Schema()
	}
	return record, r.sent, nil
}

func settingsRecord(s sdk.Settings) event.Settings {
	var options map[string]json.RawMessage
	_ = json.Unmarshal(s.Options, &options) // flow encoded them itself
	record := event.Settings{
		Access:       string(s.Access),
		Model:        s.Model,
		Effort:       s.Effort,
		Instructions: s.Instructions != "",
		Env:          slices.Sorted(maps.Keys(s.Env)),
		Skills:       s.Skills,
		MCPScope:     string(s.MCPScope),
		Options:      slices.Sorted(maps.Keys(options)),
	}
	for _, server := range s.MCPServers {
		record.MCPServers = append(record.MCPServers, server.Name)
	}
	return record
}

// accept checks an answer, and stores it whether it fits or not.
func (c *Caller) accept(
	task *Task, answer sdk.Answer, can sdk.Capabilities, record *event.CallRecord,
) (stored *event.Answer, err error) {
	// The answer is checked as it is recorded, since a problem may quote a part of it.
	record.Text, record.Output = answer.Text, nil
	if json.Valid(answer.Output) {
		record.Output = answer.Output
	}
	c.Journal.RedactCall(record)
	answer.Text, stored = record.Text, &event.Answer{}
	if record.Output != nil {
		answer.Output = record.Output
	}
	if task.Output == nil {
		record.Output = nil
	} else {
		var output json.RawMessage
		if output, record.Problems = checkAnswer(answer, *task.Output, can); output != nil {
			record.Output = output
		}
		stored.Problems = record.Problems
		if stored.Output, err = c.Journal.StoreJSON(output); err != nil {
			return nil, err
		}
	}
	stored.Text, err = c.Journal.StoreText(answer.Text)
	return stored, err
}

// FailureKind returns the kind of a stage's failure, or "" if it has none.
func FailureKind(err error) sdk.FailureKind {
	if failure, ok := errors.AsType[*sdk.Failure](err); ok {
		return failure.Kind
	}
	return ""
}

// FailureOf returns the record of a failure.
func FailureOf(err error) *event.Failure {
	failure := &event.Failure{Kind: string(cmp.Or(FailureKind(err), sdk.Other)), Message: err.Error()}
	if typed, ok := errors.AsType[*sdk.Failure](err); ok {
		failure.ResetsAt = typed.ResetsAt.UTC()
	}
	return failure
}
