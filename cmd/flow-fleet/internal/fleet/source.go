package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/flow/flow/host"
	"github.com/flow/flow/internal/gitenv"
	"github.com/flow/flow/internal/lang/eval"
)

// Prepare pins a source's ref to a commit, and checks the workflow and its input there.
func Prepare(ctx context.Context, source Source, input map[string]eval.Given) (s Submission, err error) {
	if s.Source, err = source.checked(); err != nil {
		return s, err
	}
	dir, err := os.MkdirTemp("", "flow-fleet-")
	if err != nil {
		return s, err
	}
	defer os.RemoveAll(dir)
	ref := cmp.Or(s.Ref, "HEAD")
	if _, err := git(ctx, dir, "init", "--quiet"); err != nil {
		return s, err
	}
	if _, err := git(ctx, dir, "fetch", "--quiet", "--depth=1", "--", s.Repo, ref); err != nil {
		return s, fmt.Errorf("cannot fetch %s from %s; check --repo, and that --ref is a branch, a tag or a whole commit id"+
			"\n%w", ref, s.Repo, err)
	}
	if _, err := git(ctx, dir, "checkout", "--quiet", "FETCH_HEAD"); err != nil {
		return s, err
	}
	if s.Commit, err = git(ctx, dir, "rev-parse", "HEAD"); err != nil {
		return s, err
	}
	if _, err := os.Stat(filepath.Join(dir, s.File)); err != nil {
		return s, fmt.Errorf("%s has no file %s at %s; commit and push it, and name it from the repository's root",
			s.Repo, s.File, ref)
	}
	w, err := host.Load(filepath.Join(dir, s.File))
	if err == nil {
		s.Workflow = w.Name
		s.Input, err = w.CheckInput(input)
	}
	if err != nil { // whose paths mean nothing once the folder is gone
		return s, errors.New(strings.ReplaceAll(err.Error(), dir+"/", ""))
	}
	return s, nil
}

func (s Source) checked() (_ Source, err error) {
	if !filepath.IsLocal(s.File) {
		return s, fmt.Errorf("%s is not a path inside a repository; name the file from the repository's root", s.File)
	}
	if address, err := url.Parse(s.Repo); err == nil && address.User != nil {
		if _, hasPassword := address.User.Password(); hasPassword || strings.HasPrefix(address.Scheme, "http") {
			return s, errors.New("--repo holds a user or a password, which Temporal would store; " +
				"leave it out, and set up Git credentials on each worker")
		}
	}
	if _, missing := os.Stat(s.Repo); missing == nil {
		s.Repo, err = filepath.Abs(s.Repo)
	}
	return s, err
}

// git has no keeper, which would take away the terminal on which ssh asks for a passphrase.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, gitEnv(), time.Second
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %s", args[0], strings.TrimSpace(string(exit.Stderr)))
	}
	return strings.TrimSpace(string(output)), err
}

func gitEnv() []string { return append(gitenv.OwnRepository(os.Environ()), "GIT_TERMINAL_PROMPT=0") }
