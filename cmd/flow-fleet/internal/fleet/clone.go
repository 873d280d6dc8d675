package fleet

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/flow/flow/internal/proc"
)

// clone checks the commit out. If the ref is a branch it has that name, since a workflow may go by it.
func (w *Worker) clone(ctx context.Context, s Source, dir string) error {
	// Under a keeper Git dies with its worker, and cannot go on writing where the next try clones.
	pool := proc.NewPool(w.Executable, dir)
	defer pool.Close()
	git := func(dir string, args ...string) (string, error) {
		return pool.Output(ctx, proc.Command{Args: append([]string{"git"}, args...), Env: gitEnv(), Dir: dir})
	}

	if _, err := git(filepath.Dir(dir), "clone", "--quiet", "--no-checkout", "--", s.Repo, dir); err != nil {
		return fmt.Errorf("the worker cannot clone %s; check that Git on the worker can reach it\n%w", s.Repo, err)
	}
	// A clone lacks a commit that is on no branch, as a pull request's may be.
	if _, missing := git(dir, "cat-file", "-e", "--end-of-options", s.Commit); missing != nil {
		if _, err := git(dir, "fetch", "--quiet", "--", "origin", s.Commit); err != nil {
			return err
		}
	}
	checkout := []string{"checkout", "--quiet", "--detach"}
	const branches = "refs/remotes/origin/"
	name := strings.TrimPrefix(cmp.Or(s.Ref, "HEAD"), "refs/heads/")
	branch, err := git(dir, "rev-parse", "--verify", "--symbolic-full-name", branches+name)
	if err == nil {
		checkout = []string{"checkout", "--quiet", "-B", strings.TrimPrefix(branch, branches)}
	}
	_, err = git(dir, append(checkout, s.Commit, "--")...)
	return err
}
