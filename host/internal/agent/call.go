package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/sdk"
)

// call makes one call in a plugin process of its own, and returns how many processes it left.
func (c *Caller) call(ctx context.Context, q *Question, t turn) (ended int, err error) {
	runtime := c.Runtimes[q.Agent.Runtime]
	health := runtime.healthOf(q.Agent)
	record, sent, err := c.prepare(q, t, runtime.Description.Capabilities)
	if err != nil {
		return 0, err
	}
	plugin, err := runtime.Start(ctx, c.Pool, q.Env)
	if err != nil {
		return 0, err
	}
	defer func() {
		ended = plugin.Close()
		err = errors.Join(err, plugin.Survivors())
	}()

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	l := newListener(c, q, record, abort)
	if err := l.begin(ctx, cmp.Or(q.Settings.Model, health.Model), t.afterLoss); err != nil {
		return 0, err
	}
	request := sdk.Request{
		Settings:     q.Settings,
		Prompt:       record.Request,
		Schema:       record.Schema,
		Conversation: t.conversation.State,
		FilesDir:     c.Journal.FilesDir(),
	}
	request.Dir = record.Dir
	if health.Priced { // otherwise the tool would go by prices that it has guessed
		request.MaxCostUSD = record.LimitUSD
	}
	for _, image := range record.Images {
		request.Images = append(request.Images, sdk.Image{Path: c.Journal.Join(image.File), MediaType: image.MediaType})
	}
	answer, callErr := plugin.Call(ctx, request, l.hear)
	if callErr == nil && answer.Blank() && !answer.MayBeBlank {
		callErr = &sdk.Failure{Kind: sdk.Other, Message: "the agent ended without an answer: its reply is empty"}
	}
	if _, overBudget := errors.AsType[*BudgetError](callErr); overBudget || callErr != nil && ctx.Err() == nil {
		// A tool that stops at its limit has a word for that, but this is the cause.
		callErr = cmp.Or(l.spent(), callErr)
	}

	end := &event.CallEnd{Call: record.Call}
	if callErr != nil {
		end.Failure = c.failureOf(callErr)
	} else if end.Answer, err = c.accept(q, answer, runtime.Description.Capabilities, record); err != nil {
		return 0, err
	} else if !l.compacted {
		end.Received = sent
	}
	if err := l.finish(end); err != nil {
		return 0, err
	}
	return 0, explain(q, callErr)
}

// prepare composes a call's request, and begins its record.
func (c *Caller) prepare(q *Question, t turn, can sdk.Capabilities) (*event.CallRecord, map[string]string, error) {
	record := &event.CallRecord{
		Stage:        q.Path,
		Runtime:      q.Agent.Runtime,
		Conversation: q.Conversation,
		New:          !t.continues(),
		Started:      time.Now().UTC(),
		Prompt:       c.Redactor.Text(q.Prompt),
		Settings:     settingsRecord(q.Settings),
	}
	var over *BudgetError
	c.Journal.View(func(s *state.State) { _, over = budgetLeft(s) })
	if over != nil {
		return nil, nil, over
	}
	var err error
	if record.Dir, err = workDir(q, t); err != nil {
		return nil, nil, err
	}
	var lastAnswer string
	if t.visit.Answer != nil {
		if lastAnswer, err = c.Journal.Text(t.visit.Answer.Text); err != nil {
			return nil, nil, err
		}
	}
	r := compose(q, t, can, lastAnswer)
	record.Request, record.Images, record.Omitted = c.Redactor.Text(r.text.String()), r.images, r.omitted
	if q.Output != nil && can.TypedOutput {
		record.Schema = askedType(*q.Output, can).Schema()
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
	q *Question, answer sdk.Answer, can sdk.Capabilities, record *event.CallRecord,
) (stored *event.Answer, err error) {
	answer.Text, answer.Output = c.Redactor.Text(answer.Text), c.Redactor.JSON(answer.Output)
	stored = &event.Answer{}
	record.Text = answer.Text
	if q.Output != nil {
		output, problems := checkAnswer(answer, *q.Output, can)
		record.Output, record.Problems = c.Redactor.JSON(output), c.Redactor.Texts(problems)
		if stored.Output, err = c.Journal.StoreJSON(record.Output); err != nil {
			return nil, err
		}
		if stored.Problems = record.Problems; output == nil && json.Valid(answer.Output) {
			record.Output = answer.Output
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

func (c *Caller) failureOf(err error) *event.Failure {
	failure := &event.Failure{Kind: string(cmp.Or(FailureKind(err), sdk.Other)), Message: c.clip(err.Error())}
	if typed, ok := errors.AsType[*sdk.Failure](err); ok {
		failure.ResetsAt = typed.ResetsAt.UTC()
	}
	return failure
}

// explain adds to a runtime's failure its name, its kind and what to do about it.
func explain(q *Question, err error) error {
	failure, ok := errors.AsType[*sdk.Failure](err)
	if !ok {
		return err
	}
	var remedy string
	switch {
	case failure.Kind == sdk.Auth:
		remedy = "\nsign in to " + q.Agent.Runtime + " again, or correct its key"
	case failure.Kind == sdk.RateLimit && !failure.ResetsAt.IsZero():
		remedy = "\nthe limit ends at " + failure.ResetsAt.Format("2006-01-02 15:04:05 MST")
	case failure.Kind == sdk.Context:
		remedy = "\nask for less at once, or set fresh = true"
	}
	return fmt.Errorf("%s (%s): %w%s", q.Agent.Runtime, failure.Kind, err, remedy)
}
