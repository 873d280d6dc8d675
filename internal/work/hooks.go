package work

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/flow/flow/internal/fault"
)

// whyNoCommit tells a hook's refusal, which an agent may be able to fix, from a fault of
// the machine. Git's exit code is 1 whatever a hook exits with, so this reads Git's trace.
func whyNoCommit(tracePath string, exitCode int) error {
	trace, _ := os.ReadFile(tracePath) // without it, no hook is known to have refused
	hooks := map[int]string{}
	for line := range bytes.Lines(trace) {
		var e struct {
			Event, SID string
			Child      int    `json:"child_id"`
			Hook       string `json:"hook_name"`
			Code       int
		}
		if json.Unmarshal(line, &e) != nil || strings.Contains(e.SID, "/") { // a Git that a hook has started
			continue
		}
		const cannotRun, notFound = 126, 127
		switch hook := hooks[e.Child]; {
		case e.Event == "child_start":
			hooks[e.Child] = e.Hook
		case e.Event != "child_exit" || hook == "" || e.Code == 0 || hook == "post-index-change":
		case e.Code == cannotRun || e.Code == notFound || e.Code < 0:
			return fault.Mark(fmt.Errorf("the repository's %s hook cannot run; install what it needs, and resume", hook))
		default:
			return ErrRefused
		}
	}
	return fault.Mark(fmt.Errorf("git commit has failed with exit code %d, although no hook refused", exitCode))
}

// CheckCanCommit finds what would keep Git from committing in a directory, whatever the work is.
func (m Maker) CheckCanCommit(ctx context.Context, dir string) error {
	for _, identity := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := m.git(ctx, dir, "var", identity); err != nil {
			return refusal(ctx, err, errors.New("the workflow commits, and Git does not know who you are; "+
				"set user.name and user.email with git config"))
		}
	}
	if signs, _ := m.git(ctx, dir, "config", "--type=bool", "commit.gpgsign"); signs != "true" {
		return context.Cause(ctx)
	}
	// A key that waits for its passphrase to be typed would hold an unattended run for ever.
	const patience = time.Minute
	signing, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("it did not sign within %v", patience))
	defer cancel()
	empty, err := m.git(signing, dir, "mktree")
	if err == nil {
		_, err = m.git(signing, dir, "commit-tree", "--gpg-sign", "-m", "A test of the signing key", empty)
	}
	if err != nil {
		return refusal(ctx, err, fmt.Errorf("the workflow commits, and Git cannot sign without you: %w\n"+
			"unlock the key in its agent, as with ssh-add, or turn commit.gpgsign off", err))
	}
	return nil
}

// sign signs the commit that confined hooks have passed, if commits are to be signed. It runs no hook or filter.
func (c *committer) sign(ctx context.Context) error {
	if signs, _ := c.repo.git("config", "--type=bool", "commit.gpgsign"); signs != "true" {
		return nil
	}
	message, err := c.repo.output("", "log", "-1", "--no-show-signature", "--pretty=format:%B")
	if err != nil {
		return err
	}
	var signed strings.Builder
	program := c.request.Program
	program.Args = []string{"git", "-c", "core.fsmonitor=false", "commit-tree", "--gpg-sign", "HEAD^{tree}"}
	if c.head.Commit != "" {
		program.Args = append(program.Args, "-p", c.head.Commit)
	}
	program.Dir, program.Stdin, program.Stdout = c.Top, strings.NewReader(message), &signed
	if exit, err := c.request.Pool.Run(ctx, program); err != nil || exit.Code != 0 {
		return cmp.Or(err, fault.Mark(errors.New("the commit cannot be signed; unlock the key in its agent, and resume")))
	}
	_, err = c.repo.git("update-ref", "-m", "commit: sign", "HEAD", strings.TrimSpace(signed.String()))
	return err
}
