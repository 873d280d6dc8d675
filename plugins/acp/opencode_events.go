package acp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/sdk"
)

// maxTruncations bounds the replies in a row that reach the output limit.
// If they call tools, OpenCode asks again without end.
const maxTruncations = 3

// openCodeEvents follows the events of OpenCode's server during a turn, those of subagents too.
// They have what each reply cost and why it ended, and the retries, none of which the protocol shows.
// Its own goroutine has the fields below done until that is closed.
type openCodeEvents struct {
	driver  *openCode
	session string
	since   time.Time
	cancel  context.CancelFunc
	until   chan string // It names the last message of the turn. The goroutine ends once that is complete.
	done    chan struct{}

	steps       map[string]*openCodeStep // the latest of each session
	prompts     []openCodePart           // These have not reached the model yet.
	completed   string                   // This is the session's latest complete reply.
	failure     *sdk.Failure             // This is the session's latest error.
	truncations int
}

// An openCodeStep is one request to a model.
type openCodeStep struct {
	message         string
	begun, settled  bool // The reply has begun. Its cost is known, or it surely has none.
	spoke, usedTool bool
	reason          string
}

type openCodeMessage struct {
	ID, SessionID, ParentID, Role string
	Time                          struct{ Created, Completed int64 }
}

type openCodePart struct {
	Type, MessageID, Text, Reason string
	Cost                          float64
	Tokens                        struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

type openCodeEvent struct {
	Type       string
	Properties struct {
		openCodeQuestion
		Info   openCodeMessage
		Part   openCodePart
		Status openCodeStatus
		Error  openCodeError
	}
}

// followOpenCode returns once no event can be missed.
func followOpenCode(ctx context.Context, o *openCode) (*openCodeEvents, error) {
	following, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	stream, err := o.server.open(following, http.MethodGet, "/event", nil)
	if err != nil {
		cancel()
		return nil, err
	}
	e := &openCodeEvents{
		driver: o, session: o.conversation.Session, cancel: cancel, until: make(chan string, 1),
		since: time.Now(), done: make(chan struct{}), steps: map[string]*openCodeStep{},
	}
	events := make(chan openCodeEvent)
	go readOpenCodeEvents(stream, events)
	<-events // The first says that the stream is connected.
	go e.follow(following, events)
	return e, nil
}

func readOpenCodeEvents(stream io.ReadCloser, events chan<- openCodeEvent) {
	defer close(events)
	defer stream.Close()
	for line := range sdk.Lines(stream) {
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			var event openCodeEvent
			_ = json.Unmarshal(data, &event) // Events of other types use the same names for other things.
			events <- event
		}
	}
}

func (e *openCodeEvents) follow(ctx context.Context, events <-chan openCodeEvent) {
	defer close(e.done)
	defer func() {
		e.cancel()
		for range events { //nolint:revive // The reader ends once its last event is taken.
		}
	}()
	for last := ""; last == "" || e.completed < last; { // Ids grow with time.
		select {
		case last = <-e.until:
		case event, open := <-events:
			if !open {
				e.driver.meter.miss()
				return
			}
			e.hear(ctx, event)
		}
	}
}

// await returns once the events have come up to the end of a message.
func (e *openCodeEvents) await(ctx context.Context, message string) error {
	e.until <- message
	select {
	case <-e.done:
		if e.completed >= message {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("opencode's server did not tell how the turn ended")
}

func (e *openCodeEvents) stop() {
	e.cancel()
	<-e.done
}

func (e *openCodeEvents) hear(ctx context.Context, event openCodeEvent) {
	p := event.Properties
	step, isOwn := cmp.Or(e.steps[p.SessionID], &openCodeStep{}), p.SessionID == e.session
	switch event.Type {
	case "message.updated":
		if p.Info.Role == "assistant" {
			e.onReply(p.Info)
		}
	case "message.part.updated":
		if p.Part.MessageID == step.message {
			e.onPart(step, p.Part)
		} else if isOwn && p.Part.Type == "text" && p.Part.MessageID > step.message {
			e.prompts = append(e.prompts, p.Part)
		}
	case "session.status":
		if p.Status.Type == "retry" {
			e.onRetry(step, p.Status)
		}
	case "session.error":
		step.settled = step.settled || !step.begun && p.Error.Name != "MessageAbortedError"
		if isOwn {
			e.failure = p.Error.failure()
		}
	case "session.compacted":
		if isOwn {
			e.driver.emit(sdk.Compaction{})
		}
	case "permission.asked":
		if !isOwn {
			e.answerSubagent(ctx, p.openCodeQuestion)
		}
	}
}

func (e *openCodeEvents) onReply(m openCodeMessage) {
	if step := e.steps[m.SessionID]; step == nil || step.message < m.ID {
		if step != nil && !step.settled {
			e.driver.meter.miss()
		}
		e.steps[m.SessionID] = &openCodeStep{message: m.ID}
	}
	if m.SessionID != e.session {
		return
	}
	if m.Time.Completed != 0 {
		e.completed = max(e.completed, m.ID)
	}
	e.prompts = slices.DeleteFunc(e.prompts, func(prompt openCodePart) bool {
		isHeard := prompt.MessageID <= m.ParentID
		if isHeard {
			e.driver.relay.Echo(prompt.Text)
		}
		return isHeard
	})
}

func (e *openCodeEvents) onPart(step *openCodeStep, part openCodePart) {
	e.driver.pulse.Beat()
	switch part.Type {
	case "step-start":
		step.begun, step.settled = true, false
	case "text":
		step.spoke = step.spoke || strings.TrimSpace(part.Text) != ""
	case "tool":
		step.usedTool = true
	case "step-finish":
		step.settled, step.reason = true, part.Reason
		e.charge(part)
		if e.truncations++; part.Reason != "length" {
			e.truncations = 0
		}
		if e.truncations == maxTruncations {
			e.driver.abort(errOutputLimit)
		} else if part.Reason == "unknown" && !step.usedTool {
			e.driver.abort(errBrokenOff) // OpenCode would ask again at once, and for ever.
		}
	}
}

func (e *openCodeEvents) charge(part openCodePart) {
	t := part.Tokens
	usage := sdk.Usage{
		InputTokens: t.Input + t.Cache.Write, CachedInputTokens: t.Cache.Read, OutputTokens: t.Output + t.Reasoning,
	}
	if usage == (sdk.Usage{}) {
		e.driver.meter.miss()
		return
	}
	if part.Cost > 0 { // It is zero for a model without prices.
		usage.CostUSD = &part.Cost
	}
	e.driver.meter.charge(usage)
}

// onRetry takes over from OpenCode before a long pause. It also does so if a
// reply had begun, since the protocol would run its text and the next one's together.
func (e *openCodeEvents) onRetry(step *openCodeStep, status openCodeStatus) {
	step.settled = step.settled || !step.begun
	wait := time.Until(time.UnixMilli(status.Next))
	if failure := status.failure(wait); step.begun || wait > sdk.LongestToolWait || failure.Kind == sdk.Other {
		e.driver.abort(failure)
	}
}

// answerSubagent answers a question that OpenCode does not pass on, so that the turn would hang.
func (e *openCodeEvents) answerSubagent(ctx context.Context, q openCodeQuestion) {
	o, reply := e.driver, "once"
	if !o.rules.allow(o.request, q) {
		reply = "reject"
		o.emit(sdk.Refusal{Tool: q.Permission, Detail: strings.Join(q.Patterns, " ")})
	}
	// This fails if the question is gone, as it is once another of the same subagent has been rejected.
	_ = o.server.do(ctx, http.MethodPost, pathOf("permission", q.ID, "reply"), object{"reply": reply}, nil)
}
