package stage

import (
	"context"
	"errors"
	"fmt"

	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/redact"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/work"
)

func planWorktree(site Site) (Job, error) {
	written, scope := site.Block.Worktree, site.Scope
	request := work.Request{Owner: site.Path, Items: site.Items, From: scope.Dir, Root: site.Tools.Files.WorktreesDir()}
	var errs [3]error
	request.Branch, errs[0] = scope.Text(written.Branch)
	request.Base, errs[1] = scope.Text(written.Base)
	request.Copy, errs[2] = scope.Texts(written.Copy)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	if name, found := site.Tools.Secrets.Find(request.Branch); found {
		return nil, scope.Invalid(written.Branch, fmt.Errorf("it holds the value of %s", name))
	}
	if request.Name = journal.FileName(request.Branch); request.Branch == "" {
		request.Name = journal.FileName(site.Path)
		request.Branch, request.Generated = "flow/"+journal.FileName(scope.RunID)+"/"+request.Name, true
	} else {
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
