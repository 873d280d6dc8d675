// Package agent does all that agent runtimes have in common: it checks them
// before a run, composes requests, checks answers, keeps to the budget and
// writes the call records.
package agent

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/journal"
	"github.com/flow/flow/host/internal/redact"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/host/workflow/value"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

// maxReasks is how often an answer that does not fit is asked for again.
const maxReasks = 2

// A Caller puts questions to a run's agents.
type Caller struct {
	Journal  *journal.Journal
	Pool     *proc.Pool
	Redactor *redact.Redactor
	Runtimes Runtimes
	// Starting is held while a call takes its number and its share of the budget.
	Starting *sync.Mutex
}

// A Question is one visit of an agent stage, with its expressions evaluated.
type Question struct {
	Path     string // the stage's
	Agent    *workflow.Settings
	Settings sdk.Settings
	Env      []string // for the plugin's process
	Fresh    bool

	Conversation string // its name in the whole run
	Concurrency  int    // how many calls can be under way with this one, itself included

	Prompt   string
	Context  []workflow.Section
	Feedback string // empty if there is none, or the prompt has placed it
	Images   []event.Image
	Output   *value.Type
}

// A Reply is what a visit has come to, even if it failed.
type Reply struct {
	Text, Output event.Value
	CostUSD      *float64 // nil is unknown
	Tokens       event.Tokens
	Ended        int // processes that the calls left running
}

// Ask calls the agent until it has an answer that fits. It goes by the journal
// alone, so an answer that is on record is never paid for twice.
func (c *Caller) Ask(ctx context.Context, q *Question) (Reply, error) {
	var ended int
	for {
		t := c.nextTurn(q)
		if answer := t.visit.Answer; answer != nil && len(answer.Problems) == 0 {
			return replyOf(t.visit, ended), nil
		} else if t.visit.Unfit > maxReasks {
			return replyOf(t.visit, ended), fmt.Errorf("the answer does not fit the output type after %d tries: %s",
				t.visit.Unfit, strings.Join(answer.Problems, "; "))
		}

		left, err := c.call(ctx, q, t)
		ended += left
		lost := FailureKind(err) == sdk.ConversationLost && t.continues() && proc.SurvivorsIn(err) == nil
		if err != nil && !lost {
			return replyOf(c.nextTurn(q).visit, ended), err
		}
	}
}

// A turn is how things stand before a call.
type turn struct {
	visit        state.Visit
	conversation state.Conversation // without a State if a new one is to begin
	afterLoss    bool               // there was one, but the runtime has not kept it
}

func (t turn) continues() bool { return t.conversation.State != "" }

func (c *Caller) nextTurn(q *Question) (t turn) {
	c.Journal.View(func(s *state.State) {
		t.visit = s.Stage(q.Path).Visit
		held := s.FrameOf(q.Path).Conversations[q.Conversation]
		if held != nil && held.Runtime == q.Agent.Runtime && (!q.Fresh || t.visit.Calls > 0) {
			t.conversation = *held
		}
	})
	keeps := c.Runtimes[q.Agent.Runtime].Description.Capabilities.Conversations
	if !keeps || !t.continues() {
		t.conversation, t.afterLoss = state.Conversation{}, keeps && t.conversation.Runtime != ""
	}
	return t
}

func replyOf(visit state.Visit, ended int) Reply {
	reply := Reply{Tokens: visit.Tokens, Ended: ended}
	if visit.Unpriced == 0 {
		reply.CostUSD = &visit.CostUSD
	}
	if visit.Answer != nil {
		reply.Text, reply.Output = visit.Answer.Text, visit.Answer.Output
	}
	return reply
}

// workDir returns where a call works: a conversation stays where it began.
func workDir(q *Question, t turn) (string, error) {
	if !t.continues() || t.conversation.Dir == q.Settings.Dir {
		return q.Settings.Dir, nil
	}
	if q.Settings.Access != sdk.Read {
		return "", fmt.Errorf("the conversation %q began in %s, and the run has since moved to %s, where it cannot write; "+
			"set fresh = true, or give the stage another conversation", q.Conversation, t.conversation.Dir, q.Settings.Dir)
	}
	return t.conversation.Dir, nil
}
