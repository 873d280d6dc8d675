package stage

import (
	"context"
	"errors"
	"fmt"

	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/redact"
	"github.com/flow/flow/internal/fault"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/work"
	"github.com/flow/flow/sdk"
)

func planWorktree(site Site) (Job, error) {
	written, scope := site.Block.Worktree, site.Scope
	request := site.worktreeRequest()
	var branch string
	var errs [3]error
	branch, errs[0] = scope.Text(written.Branch)
	request.Base, errs[1] = scope.Text(written.Base)
	request.Copy, errs[2] = scope.Texts(written.Copy)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	if name, found := site.Tools.Secrets.Find(branch); found {
		return nil, scope.Invalid(written.Branch, fmt.Errorf("it holds the value of %s", name))
	}
	if branch != "" {
		request.Name, request.Branch, request.Generated = journal.FileName(branch), branch, false
		request.Spare = site.Tools.BranchSuffix
	}

	return func(ctx context.Context) (Result, error) {
		maker := work.Maker{Pool: site.Tools.Pool, Env: site.Environment()}
		maker.Confine = func(program *proc.Command, needs []string) error {
			return site.confine(program, written.Limits, needs...)
		}
		made, err := maker.Make(ctx, request)
		if err != nil {
			return Result{}, err
		}
		site.Tools.Secrets.Add(redact.InCopies(made.WorkDir(), made.Copied)...)
		fields := Fields{"dir": Field(made.WorkDir()), "branch": Field(made.Branch), "base": Field(made.Base)}
		return Result{Fields: fields, MoveTo: made.WorkDir()}, nil
	}, nil
}

// worktreeRequest asks for a worktree and a branch that are named after the stage.
func (s Site) worktreeRequest() work.Request {
	name := journal.FileName(s.Path)
	return work.Request{
		Owner: s.Path, Items: s.Items, From: s.Scope.Dir, Root: s.Tools.Files.WorktreesDir(),
		Name: name, Branch: "flow/" + journal.FileName(s.Scope.RunID) + "/" + name, Generated: true,
	}
}

// MakeOwnWorktree returns the worktree of a branch or an item. A new one has the files of the current directory.
// Git runs no hook for it, and with confined runs its filters in the sandbox.
func MakeOwnWorktree(ctx context.Context, site Site, confined bool) (made *work.Worktree, err error) {
	request := site.worktreeRequest()
	if request.Copy, err = site.Scope.Texts(site.Block.Copy); err != nil {
		return nil, err
	}
	if err := site.Tools.Confiner.Enforce(site.Path); err != nil {
		return nil, fault.Mark(err)
	}
	maker := work.Maker{Pool: site.Tools.Pool, Env: site.Environment(), SkipHooks: true}
	if confined {
		maker.Confine = func(program *proc.Command, needs []string) error {
			return site.confineTo(program, sdk.Write, nil, needs)
		}
	}
	if made, err = maker.Make(ctx, request); err != nil {
		return nil, err
	}
	site.Tools.Secrets.Add(redact.InCopies(made.WorkDir(), made.Copied)...)
	return made, site.Tools.Checkpoints.Seed(made.WorkDir(), site.Scope.Dir)
}
