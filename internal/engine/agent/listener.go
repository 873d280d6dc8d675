package agent

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/sdk"
)

// A listener turns what a runtime reports during one call into journal events and a call record.
type listener struct {
	caller *Caller
	task   *Task
	record *event.CallRecord
	abort  context.CancelCauseFunc

	output    *journal.Capture // of which a runtime has only stderr
	costUSD   float64
	charged   bool // some usage was reported
	unpriced  bool // some of it without a cost
	compacted bool
	inRequest []*event.Message // until the conversation is known to hold them
}

func newListener(c *Caller, task *Task, record *event.CallRecord, abort context.CancelCauseFunc) *listener {
	return &listener{caller: c, task: task, record: record, abort: abort, output: c.Journal.CaptureEnd(8 << 10)}
}

func (l *listener) begin(health sdk.Health, afterLoss bool) error {
	l.caller.starting.Lock()
	defer l.caller.starting.Unlock()
	r, agent, balance := l.record, l.task.Agent, l.caller.balance()
	if err := balance.spent(); err != nil { // as it may have been while the plugin started
		return err
	}
	r.LimitUSD = balance.leftUSD()
	l.caller.Journal.View(func(s *state.State) { r.Call = s.Ledger.Calls + 1 })
	if err := l.caller.Journal.WriteCall(r); err != nil {
		return err
	}
	err := l.caller.Journal.Record(r.Stage, &event.CallStart{
		Call: r.Call, Runtime: r.Runtime, Model: cmp.Or(l.task.Settings.Model, health.Model),
		Conversation: r.Conversation, New: r.New, Dir: r.Dir,
		LimitUSD: r.LimitUSD, NoPrice: !hasCost(agent, health) || !health.Priced && isFree(agent.Price),
	})
	if afterLoss {
		l.hear(sdk.Warning{Message: r.Runtime + " no longer has the conversation; a new one starts with the whole request"})
	}
	return err
}

// note records an event, and ends the call if that cannot be done.
func (l *listener) note(body event.Body) {
	if err := l.caller.Journal.Record(l.record.Stage, body); err != nil {
		l.abort(err)
	}
}

// activity returns the activity as it was recorded.
func (l *listener) activity(kind event.ActivityKind, tool, text string) *event.Activity {
	a := &event.Activity{Call: l.record.Call, Kind: kind, Tool: tool, Text: text}
	l.note(a)
	return a
}

func (l *listener) hear(reported sdk.Event) {
	switch e := reported.(type) {
	case sdk.Conversation:
		l.note(&event.Conversation{Call: l.record.Call, State: e.State})
	case sdk.Configuration:
		l.record.Configuration = new(event.Configuration(e))
	case sdk.Heard:
		l.heardRequest()
		l.heard(e.ID)
	case sdk.Text:
		l.heardRequest()
		l.activity(event.Said, "", e.Text)
	case sdk.ToolUse:
		l.heardRequest()
		l.activity(event.UsedTool, e.Tool, e.Detail)
		l.caller.enforce(l, true)
	case sdk.ToolResult:
		l.note(&event.Activity{
			Call: l.record.Call, Kind: event.ToolAnswered, Tool: e.Tool, Text: e.Detail,
			Output: e.Output, Edit: e.Edit, Failed: e.Failed,
		})
	case sdk.Refusal:
		a := l.activity(event.Refused, e.Tool, e.Detail)
		l.record.Refusals = append(l.record.Refusals, event.Refusal{Stage: l.record.Stage, Tool: a.Tool, Detail: a.Text})
	case sdk.Warning:
		l.record.Warnings = append(l.record.Warnings, l.activity(event.Warned, "", e.Message).Text)
	case sdk.Compaction:
		l.compacted = true
		l.activity(event.Compacted, "", "")
	case sdk.Usage:
		l.charge(e)
		l.caller.enforce(l, false)
	case sdk.Stderr:
		_, _ = l.output.Stderr.Write(e.Data) // it goes to memory, which cannot fail
	}
}

func (l *listener) charge(reported sdk.Usage) {
	usage := &event.Usage{Call: l.record.Call, CostUSD: reported.CostUSD, State: reported.Conversation}
	usage.Tokens = event.Tokens{
		Input:       max(0, reported.InputTokens),
		CachedInput: max(0, reported.CachedInputTokens),
		Output:      max(0, reported.OutputTokens),
	}
	if cost := usage.CostUSD; cost != nil && (*cost < 0 || math.IsNaN(*cost) || *cost > 1e9) {
		l.hear(sdk.Warning{Message: fmt.Sprintf("the runtime reported a cost of %v, which counts as unknown", *cost)})
		usage.CostUSD = nil
	}
	if usage.CostUSD == nil && (usage.Tokens != event.Tokens{} || isFree(l.task.Agent.Price)) {
		usage.CostUSD = costAt(l.task.Agent.Price, usage.Tokens)
	}
	l.charged, l.unpriced = true, l.unpriced || usage.CostUSD == nil
	if usage.CostUSD != nil {
		usage.CostUSD = new(state.AddUSD(0, *usage.CostUSD))
		l.costUSD = state.AddUSD(l.costUSD, *usage.CostUSD)
	}
	l.record.Tokens = l.record.Tokens.Add(usage.Tokens)
	l.note(usage)
}

// finish writes the call's record, and then its end.
func (l *listener) finish(end *event.CallEnd) error {
	r := l.record
	// A conversation that is not found has not reached the model.
	neverAsked := end.Failure != nil && end.Failure.Kind == string(sdk.ConversationLost)
	if !l.unpriced && (l.charged || neverAsked || isFree(l.task.Agent.Price)) {
		r.CostUSD = &l.costUSD
	}
	_ = l.output.Close()
	r.Ended, r.Failure, r.Stderr = time.Now().UTC(), end.Failure, l.output.End()
	end.Tokens, end.CostUSD = r.Tokens, r.CostUSD
	// A paid answer belongs in the journal even if there is no room for the record.
	return cmp.Or(l.caller.Journal.WriteCall(r), l.caller.Journal.Record(r.Stage, end))
}
