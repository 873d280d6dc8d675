package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/engine/state"
)

// withWorktree has a branch or an item work in a worktree of its own, if its stage asks for that.
// inner returns the rest of the job, for the attempt as it is there.
func (a attempt) withWorktree(inner func(attempt) stage.Job) stage.Job {
	if a.site.Block.OwnWorktree == nil || a.hasItems() {
		return inner(a)
	}
	return func(ctx context.Context) (stage.Result, error) {
		if wanted, err := a.site.Scope.Bool(a.site.Block.OwnWorktree); err != nil {
			return stage.Result{}, err
		} else if !wanted {
			return inner(a)(ctx)
		}
		made, err := stage.MakeOwnWorktree(ctx, a.site, a.runner.confines)
		if err != nil {
			return stage.Result{}, fmt.Errorf("its worktree: %w", err)
		}
		moved, moment := a, a.site.Scope.Moment
		moment.Dir = made.WorkDir()
		moved.site.Scope, moved.worktree = a.runner.binding.At(moment), moment.Dir
		result, err := inner(moved)(ctx)
		if result.Fields == nil {
			result.Fields = stage.Fields{}
		}
		result.Fields["dir"], result.Fields["branch"] = stage.Field(moment.Dir), stage.Field(made.Branch)
		if leaveErr := a.runner.tools.Checkpoints.LeaveWorktree(moment.Dir); leaveErr != nil {
			err = errors.Join(err, leaveErr)
		}
		return result, err
	}
}

// contributions returns what a merge stage is to merge, in order. A stage that has not run has none.
func (a attempt) contributions() (all []checkpoint.Contribution, err error) {
	add := func(path string, result map[string]event.Value) {
		c := checkpoint.Contribution{Stage: path, Failed: string(result["ok"].JSON) == "false"}
		if dir := result["dir"]; dir.File != "" || dir.JSON != nil && string(dir.JSON) != "null" {
			var readErr error
			c.Dir, readErr = a.runner.journal.Text(dir)
			err = cmp.Or(err, readErr)
		}
		all = append(all, c)
	}
	for _, source := range a.runner.binding.Workflow.MergedBy(a.site.Block) {
		path := state.Path(a.site.Subflow, source.Name)
		known := a.runner.stage(path)
		if known.Items == nil {
			if known.Result != nil {
				add(path, known.Result)
			}
			continue
		}
		for i, result := range known.Items.Results {
			key := strconv.Itoa(i)
			if known.Items.Keys != nil {
				key = strconv.Quote(known.Items.Keys[i])
			}
			add(path+"["+key+"]", result)
		}
	}
	return all, err
}
