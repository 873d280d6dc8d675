package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

const messageTitle = "Message from the person who runs this workflow"

// afterMessage is for an agent that may have answered already, since only its last answer counts.
const afterMessage = "Act on this as part of your task. Then give your whole final answer, " +
	"in the form that was asked for. It replaces any earlier one."

func joinMessages(messages []*event.Message) string {
	texts := make([]string, len(messages))
	for i, m := range messages {
		texts[i] = m.Text
	}
	return strings.Join(texts, "\n\n")
}

func (c *Caller) messagesFor(path string) (due []*event.Message) {
	c.Journal.View(func(s *state.State) { due = s.MessagesFor(path) })
	return due
}

// relay passes on the messages that come during a call, until ctx ends. It leaves out those that are in the request.
func (c *Caller) relay(ctx context.Context, path string, inRequest []*event.Message) <-chan sdk.Message {
	messages, sent := make(chan sdk.Message), slices.Clone(inRequest)
	go func() {
		for journal.Poll(ctx) {
			for _, m := range c.messagesFor(path) {
				if slices.Contains(sent, m) {
					continue
				}
				var r request
				r.section(messageTitle, m.Text+"\n\n"+afterMessage)
				select {
				case messages <- sdk.Message{ID: m.ID, Text: r.text.String()}:
					sent = append(sent, m)
				case <-ctx.Done():
					return
				}
			}
		}
	}()
	return messages
}

// heard records that the conversation holds a message, unless it is none that the agent was to hear.
func (l *listener) heard(id string) {
	if slices.ContainsFunc(l.caller.messagesFor(l.record.Stage), func(m *event.Message) bool { return m.ID == id }) {
		l.note(&event.Heard{Call: l.record.Call, ID: id})
	}
}

// heardRequest records that the conversation holds the request, and so the messages in that.
func (l *listener) heardRequest() {
	for _, m := range l.inRequest {
		l.heard(m.ID)
	}
	l.inRequest = nil
}

// Attachment asks a conversation's runtime how a person opens it, and also returns the settings of its agent.
func (runtimes Runtimes) Attachment(
	ctx context.Context, pool *proc.Pool, env []string, c state.Conversation,
) (sdk.Attachment, sdk.Settings, error) {
	r := runtimes[c.Runtime]
	if r == nil {
		return sdk.Attachment{}, sdk.Settings{}, fmt.Errorf("the workflow no longer uses the runtime %s", c.Runtime)
	}
	settings := r.agentOf(c.Stage).AfterCall(c.Model)
	settings.Dir = c.Dir
	plugin, err := r.Start(ctx, pool, env, nil)
	if err != nil {
		return sdk.Attachment{}, settings, err
	}
	defer plugin.Close()
	attachment, err := plugin.Attach(ctx, settings, c.State)
	if errors.Is(err, launch.ErrCannotAttach) {
		err = fmt.Errorf("the runtime %s cannot open a conversation for a person; send its agent a message instead", r.Name)
	}
	return attachment, settings, err
}

// agentOf returns the settings of the stage with a path. It goes by the stage's name, and falls back on the first.
func (r *Runtime) agentOf(path string) *eval.Settings {
	i := slices.IndexFunc(r.agents, func(agent *eval.Settings) bool {
		name := "." + agent.Stage.Name
		last := strings.LastIndex("."+path, name)
		rest := ("." + path)[min(last+len(name), len(path)+1):]
		return last >= 0 && (rest == "" || strings.HasPrefix(rest, "[") && strings.HasSuffix(rest, "]"))
	})
	return r.agents[max(i, 0)]
}
