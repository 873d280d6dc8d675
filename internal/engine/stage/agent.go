package stage

import (
	"context"
	"errors"

	"github.com/flow/flow/internal/authority"
	"github.com/flow/flow/internal/engine/agent"
	"github.com/flow/flow/internal/engine/state"
)

func planAgent(site Site) (Job, error) {
	written, scope := site.Block.Agent, site.Scope
	task := &agent.Task{Path: site.Path, Output: written.Output}
	task.Env = append(site.Environment(), authority.Variable+"="+scope.RunID)
	agents, err := scope.Agents()
	if err != nil {
		return nil, err
	}
	task.Agent = agents[site.Agent]
	var errs [6]error
	task.Settings, errs[0] = scope.SettingsNow(task.Agent)
	task.Fresh, errs[1] = scope.Bool(written.Fresh)
	task.Prompt, errs[2] = scope.Prompt(written.Prompt)
	task.Context, errs[3] = scope.Sections(written.Context)
	task.Images, errs[4] = site.Images(written.Attach)
	if !written.ReadsFeedback() {
		task.Feedback, errs[5] = scope.Progress.Feedback()
	}
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	task.Images = append(task.Images, site.FeedbackImages...)
	switch {
	case task.Agent.Conversation != "":
		task.Conversation = state.Path(site.Subflow, task.Agent.Conversation)
	case scope.Item != nil:
		task.Conversation = site.Path + site.Items
	default:
		task.Conversation = site.Path
	}

	return func(ctx context.Context) (Result, error) {
		if site.Repeated && site.Tools.Checkpoints != nil {
			task.Changed = site.Tools.Checkpoints.ChangedFiles(scope.Dir, site.Path)
		}
		reply, err := site.Tools.Agents.Ask(ctx, task)
		fields := Fields{
			"text": reply.Text, "output": reply.Output, "cost_usd": Field(reply.CostUSD), "tokens": Field(reply.Tokens),
		}
		if task.Agent.Fallback != "" {
			fields["fallback"] = Field(task.Agent.Fallback)
		}
		return Result{Fields: fields, LeftoverProcesses: reply.LeftoverProcesses}, err
	}, nil
}
