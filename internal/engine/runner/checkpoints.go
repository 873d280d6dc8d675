package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/words"
)

// withCheckpoints enters the stage's checkout. Around an agent, a commit, a merge, a stage
// in its own worktree and a command whose changes are discarded, it also takes checkpoints.
func (a attempt) withCheckpoints(job stage.Job) stage.Job {
	block := a.site.Block
	isOwnWork := block.Commit != nil || block.Merge != nil // flow itself changes the checkout
	changesFiles := block.Agent != nil || block.Command != nil || block.Preview != nil || isOwnWork
	// A wait may last for days, and must not keep others from their turn in the checkout for that long.
	if a.runner.tools.Checkpoints == nil || a.hasItems() || !changesFiles || block.Wait != nil {
		return job
	}
	return func(ctx context.Context) (stage.Result, error) {
		rules, err := a.rules()
		if err = cmp.Or(stage.CheckDir(a.site.Scope.Dir), err); err != nil {
			return stage.Result{}, err
		}
		alone := rules.PutsBack() || isOwnWork
		place, err := a.runner.tools.Checkpoints.Occupy(ctx, a.site.Scope.Dir, a.site.Path, alone, Rest)
		if err != nil {
			return stage.Result{}, err
		} else if place == nil {
			return job(ctx)
		}
		defer place.Release()
		if block.Agent == nil && !alone && a.worktree == "" {
			return job(ctx)
		}
		if err := place.Before(a.site.Path, rules, block.Commit != nil); err != nil {
			return stage.Result{}, err
		}
		result, err := a.guarded(ctx, place, job)
		if afterErr := place.After(a.site.Path); afterErr != nil || block.Agent == nil || result.Fields == nil {
			return result, errors.Join(err, afterErr)
		}
		latest, all, changesErr := place.Changes(a.site.Path)
		result.Fields["changes"], result.Fields["all_changes"] = event.Value{JSON: latest}, event.Value{JSON: all}
		return result, errors.Join(err, changesErr)
	}
}

func (a attempt) rules() (rules checkpoint.Rules, err error) {
	block, scope := a.site.Block, a.site.Scope
	var errs [4]error
	rules.Discard, errs[0] = scope.Bool(block.DiscardChanges)
	rules.IgnoreNew, errs[1] = scope.Bool(block.IgnoreChanges)
	rules.Discard = rules.Discard || rules.IgnoreNew
	if agent := block.Agent; agent != nil {
		rules.Protect, errs[2] = scope.Texts(agent.Protect)
		rules.ProtectExisting, errs[3] = scope.Texts(agent.ProtectExisting)
		rules.KeepHead = a.runner.commits
	}
	return rules, errors.Join(errs[:]...)
}

// guarded runs a job, and puts back what its rules do not let it change, however it
// ends. An agent that has changed protected files hears of that, and answers again.
func (a attempt) guarded(ctx context.Context, place *checkpoint.Place, job stage.Job) (stage.Result, error) {
	for {
		if work := a.runner.stage(a.site.Path).Work; work.Breaches > event.MaxBreaches {
			return stage.Result{}, fmt.Errorf("the agent has changed protected files %d times, and they were put back: %s",
				work.Breaches, words.Some(work.Reverted.Paths))
		}
		result, err := job(ctx)
		breached, enforceErr := place.Enforce(a.site.Path)
		if err = errors.Join(err, enforceErr); err != nil || !breached {
			return result, err
		}
	}
}

// beginCheckpoints finishes what a crash has cut short, and takes the checkpoint of the launch.
func (r runner) beginCheckpoints() error {
	if r.tools.Checkpoints == nil {
		return nil
	}
	resume := r.latestResume()
	if err := r.tools.Checkpoints.Recover(resume != nil && resume.Ended > 0); err != nil || r.unwinding != nil {
		return err
	}
	return r.tools.Checkpoints.Enter(r.moment(nil).Dir)
}

// leaveCheckouts takes the checkpoints of a run that stops, or asks a person.
func (r runner) leaveCheckouts() error {
	if r.tools.Checkpoints == nil {
		return nil
	}
	return r.tools.Checkpoints.Leave()
}
