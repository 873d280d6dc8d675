package stage

import (
	"context"
	"errors"

	"github.com/flow/flow/host/internal/agent"
	"github.com/flow/flow/host/internal/journal"
	"github.com/flow/flow/host/internal/state"
)

func (v *Visit) agent(ctx context.Context, result *Result) error {
	question, err := v.question()
	if err != nil {
		return err
	}
	caller := agent.Caller{
		Journal: v.Journal, Pool: v.Pool, Redactor: v.Redactor, Runtimes: v.Runtimes, Starting: &v.starting,
	}
	reply, err := caller.Ask(ctx, question)
	result.Ended = reply.Ended
	result.Fields["text"] = reply.Text
	result.Fields["output"] = reply.Output
	result.Fields["cost_usd"] = journal.Small(reply.CostUSD)
	result.Fields["tokens"] = journal.Small(reply.Tokens)
	return err
}

func (v *Visit) question() (*agent.Question, error) {
	written := v.Stage.Agent
	q := &agent.Question{Path: v.Path, Concurrency: v.Concurrency, Env: v.Environment(), Output: written.Output}
	var errs [6]error
	if q.Agent, q.Settings, errs[0] = v.Agent(); q.Agent != nil && q.Agent.Conversation != "" {
		q.Conversation = state.Path(v.Subflow, q.Agent.Conversation)
	} else if q.Conversation = v.Path; v.Item != nil {
		q.Conversation += v.Items
	}
	q.Fresh, errs[1] = v.Bool(written.Fresh)
	q.Prompt, errs[2] = v.Prompt(written.Prompt)
	q.Context, errs[3] = v.Sections(written.Context)
	q.Images, errs[4] = v.Images(written.Attach)
	if !written.ReadsFeedback() {
		q.Feedback, errs[5] = v.Progress.Feedback()
	}
	v.Journal.View(func(s *state.State) {
		for _, feedback := range s.FrameAt(v.Subflow).Feedback {
			q.Images = append(q.Images, feedback.Images...)
		}
	})
	return q, errors.Join(errs[:]...)
}
