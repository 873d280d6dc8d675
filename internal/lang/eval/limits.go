package eval

import (
	"fmt"
	"slices"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/sdk"
)

// Confined is a block whose programs have less than full access.
type Confined struct {
	Name     string // as a message gives it, such as: stage "tests"
	Access   sdk.Access
	Writable []string // if that is known at launch
}

// planLimits notes the blocks that are confined. One whose access only the run will tell is checked as it starts.
func (b *Binding) planLimits(p *config.Problems) {
	ahead := b.At(Moment{})
	note := func(kind, name string, limits config.Limits) sdk.Access {
		access := sdk.Access(Gather(p, ahead.Text, ahead.ifKnown(limits.Access)))
		writable := Gather(p, ahead.Texts, ahead.ifKnown(limits.Writable))
		if b.Plan != nil && (access == sdk.Read || access == sdk.Write) {
			b.Plan.Confined = append(b.Plan.Confined, Confined{fmt.Sprintf("%s %q", kind, name), access, writable})
		}
		return access
	}
	for _, stage := range b.Workflow.EveryStage() {
		var ofGit config.Limits
		switch {
		case stage.Command != nil:
			note("stage", stage.Name, stage.Command.Limits)
		case stage.Commit != nil:
			ofGit = stage.Commit.Limits
		case stage.Worktree != nil:
			ofGit = stage.Worktree.Limits
		}
		if note("stage", stage.Name, ofGit) == sdk.Read {
			p.Add(ofGit.Access.Range(), "Invalid access", `This stage changes the repository, so it takes "write" or "full".`)
		}
	}
	for _, service := range b.Workflow.Services {
		note("service", service.Name, service.Command.Limits)
	}
}

// Confines says whether the run has a command or an agent that may write only inside the sandbox.
func (plan *Plan) Confines() bool {
	writes := func(agent *Settings) bool { return agent.Access == sdk.Write }
	return len(plan.Confined) > 0 || slices.ContainsFunc(plan.Agents, writes)
}
