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
	"github.com/flow/flow/internal/engine/confine"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/redact"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/internal/mcp"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

// maxReasks is how often an answer that does not fit is asked for again.
const maxReasks = 2

// A Caller gives tasks to a run's agents. It is safe for concurrent use.
type Caller struct {
	Journal  *journal.Journal
	Pool     *proc.Pool
	Runtimes Runtimes
	Confiner *confine.Confiner
	Secrets  *redact.Redactor
	// Executable is flow itself.
	Executable string
	// Rest keeps a wait from counting against the timeouts of ctx, until the function that it returns is called.
	Rest func(ctx context.Context) (done func())

	starting sync.Mutex // It is held while a call takes its number.
	spenders spenders
}

// A Task is what an agent stage asks for, with its expressions evaluated.
type Task struct {
	Path     string // of the stage
	Agent    *eval.Settings
	Settings sdk.Settings
	Env      []string // for the plugin's process
	Fresh    bool

	Conversation string // its name in the whole run

	Prompt   string
	Context  []eval.Section
	Feedback string // empty if there is none, or the prompt has placed it
	Images   []event.Image
	Output   *value.Type
	// Previews is nil unless the agent may look at its work.
	Previews *mcp.Previews
	// Changed are the files that the stage has changed in earlier attempts, of which a new conversation is told.
	Changed []string
}

// A Reply is what a visit has come to, even if it failed.
type Reply struct {
	Text, Output event.Value
	CostUSD      *float64 // nil is unknown
	Tokens       event.Tokens

	LeftoverProcesses int // that the calls left running, and flow has ended
}

// Ask calls the agent until it has an answer that fits. It goes by the journal
// alone, so an answer that is on record is never paid for twice.
func (c *Caller) Ask(ctx context.Context, task *Task) (Reply, error) {
	var leftovers int
	for {
		t := c.nextTurn(task)
		if answer := t.work.Answer; answer != nil && len(answer.Problems) == 0 && len(t.messages) == 0 {
			return replyOf(t.work, leftovers), nil
		} else if t.work.Unfit > maxReasks {
			return replyOf(t.work, leftovers), fmt.Errorf("the answer does not fit the output type after %d tries: %s",
				t.work.Unfit, strings.Join(answer.Problems, "; "))
		}

		if err := c.checkChosen(ctx, task); err != nil {
			return replyOf(t.work, leftovers), err
		}
		left, err := c.call(ctx, task, t)
		leftovers += left
		lost := FailureKind(err) == sdk.ConversationLost && t.continues() && proc.SurvivorsIn(err) == nil
		if err != nil && !lost {
			return replyOf(c.nextTurn(task).work, leftovers), err
		}
	}
}

// A turn is how things stand before a call.
type turn struct {
	work         state.Work
	conversation state.Conversation // without a State if a new one is to begin
	afterLoss    bool               // there was one, but the runtime has not kept it
	messages     []*event.Message   // that the agent has yet to hear
}

func (t turn) continues() bool { return t.conversation.State != "" }

func (c *Caller) nextTurn(task *Task) (t turn) {
	c.Journal.View(func(s *state.State) {
		t.work, t.messages = s.Stage(task.Path).Work, s.MessagesFor(task.Path)
		held := s.FrameOf(task.Path).Conversations[task.Conversation]
		if held != nil && held.Runtime == task.Agent.Runtime && (!task.Fresh || t.work.Calls > 0) {
			t.conversation = *held
		}
	})
	can := c.Runtimes[task.Agent.Runtime].describeFor(task.Agent).Capabilities
	keeps := can.Conversations && (can.Forks || !t.conversation.Inherited)
	if !keeps || !t.continues() {
		t.conversation, t.afterLoss = state.Conversation{}, keeps && t.conversation.Runtime != ""
	}
	return t
}

func replyOf(work state.Work, leftovers int) Reply {
	reply := Reply{Tokens: work.Tokens, LeftoverProcesses: leftovers}
	if work.Unpriced == 0 {
		reply.CostUSD = &work.CostUSD
	}
	if work.Answer != nil {
		reply.Text, reply.Output = work.Answer.Text, work.Answer.Output
	}
	return reply
}

// workDir returns where a call works: a conversation stays where it began.
func workDir(task *Task, t turn) (string, error) {
	if !t.continues() || t.conversation.Dir == task.Settings.Dir {
		return task.Settings.Dir, nil
	}
	if task.Settings.Access != sdk.Read {
		return "", fmt.Errorf("the conversation %q began in %s, and the run has since moved to %s, where it cannot write; "+
			"set fresh = true, or give the stage another conversation", task.Conversation, t.conversation.Dir, task.Settings.Dir)
	}
	return t.conversation.Dir, nil
}
