package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/flow/flow/internal/authority"
	"github.com/flow/flow/internal/engine/agent"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/mcp"
	"github.com/flow/flow/internal/preview/publish"
	"github.com/flow/flow/sdk"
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
		if producers := task.Agent.Previews; len(producers) > 0 {
			if task.Previews, err = site.previews(producers); err != nil {
				return Result{}, err
			}
		}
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

// previews returns what an agent may look at: the files that access "write" covers, and the stage's services.
func (s Site) previews(producers []string) (*mcp.Previews, error) {
	var hosts sdk.Hosts
	for _, name := range cmp.Or(s.Block.Outer, s.Block).With { // A parallel block has the services of its stages.
		port, err := s.Scope.Progress.Port(name)
		if err != nil {
			return nil, err
		}
		for _, loopback := range mcp.Loopback() {
			hosts = append(hosts, fmt.Sprint(loopback, ":", port))
		}
	}
	previews := &mcp.Previews{
		Publisher: s.Tools.Publisher, RootDir: s.Tools.Files.PreviewsDir(),
		Limits: publish.NewLimits([]string{s.Scope.Dir, s.Scope.FilesDir}, hosts),
	}
	for _, name := range producers {
		offer, checked := s.Tools.Offers[name]
		if !checked {
			return nil, fmt.Errorf("the producer %s was not among those that were checked at launch", name)
		}
		previews.Offers = append(previews.Offers, offer)
	}
	return previews, nil
}
