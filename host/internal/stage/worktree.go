package stage

import (
	"context"
	"errors"
	"fmt"

	"github.com/flow/flow/host/internal/journal"
	"github.com/flow/flow/host/internal/worktree"
)

func (v *Visit) worktree(ctx context.Context, result *Result) error {
	written := v.Stage.Worktree
	request := worktree.Request{Owner: v.Path, Items: v.Items, From: v.Dir, Root: v.Journal.WorktreesDir()}
	var errs [3]error
	request.Branch, errs[0] = v.Text(written.Branch)
	request.Base, errs[1] = v.Text(written.Base)
	request.Copy, errs[2] = v.Texts(written.Copy)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	if name, found := v.Redactor.Find(request.Branch); found {
		return v.Invalid(written.Branch, fmt.Errorf("it holds the value of %s", name))
	}
	if request.Name = journal.FileName(request.Branch); request.Branch == "" {
		request.Name = journal.FileName(v.Path)
		request.Branch, request.Generated = "flow/"+journal.FileName(v.RunID)+"/"+request.Name, true
	}
	made, err := worktree.Maker{Pool: v.Pool, Env: v.Environment()}.Make(ctx, request)
	if err != nil {
		return err
	}
	v.Redactor.Add(made.Secrets()...)
	result.MoveTo = made.WorkDir()
	return errors.Join(
		storeField(v, result, "dir", made.WorkDir()),
		storeField(v, result, "branch", made.Branch),
		storeField(v, result, "base", made.Base),
	)
}
