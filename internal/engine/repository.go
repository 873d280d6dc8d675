package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/redact"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/work"
)

// CheckRepository finds, before anything is paid for, what would keep the run from doing its work with Git in dir.
func (l *Launcher) CheckRepository(ctx context.Context, dir string) error {
	maker := work.Maker{Pool: l.tools.Pool, Env: l.tools.Env}
	worktrees, err := work.List(l.folder.WorktreesDir())
	for _, w := range worktrees {
		err = cmp.Or(err, maker.Reconnect(ctx, w))
	}
	needs := l.Binding.Plan.Git
	if err != nil || needs.RepositoryFor == "" {
		return err
	}
	checkout, err := work.Locate(dir, l.tools.Env)
	switch outside := errors.Is(err, work.ErrNoRepository); {
	case outside && needs.Moves:
		return nil // it may move into one
	case outside:
		return fmt.Errorf("%w, and the workflow needs one for %s; run it in one, or make one with git init",
			err, needs.RepositoryFor)
	case err == nil && needs.Commits:
		// On a resume, the merge may be the run's own.
		if isNew := l.Journal == nil; isNew && !needs.Worktrees && !needs.Moves && !needs.Scripts &&
			checkout.HasUnfinishedOperation() {
			return fmt.Errorf("the workflow commits, and your merge, rebase or similar Git operation in %s is unfinished; "+
				"finish or abort it first", checkout.Top)
		}
		return maker.CheckCanCommit(ctx, dir)
	}
	return err
}

// Undo takes an opened run's changes out of the user's own checkouts, or with redo brings them back.
// stillAtWork says that processes of the run were found running until now.
func (l *Launcher) Undo(redo, force, stillAtWork bool) ([]checkpoint.Undone, error) {
	if err := l.Journal.Repair(); err != nil {
		return nil, err
	}
	recorder := checkpoint.NewRecorder(l.Journal, l.tools.Env, l.tools.Secrets.FindForms, true)
	defer recorder.Close()
	if !force {
		if err := recorder.CheckRecovery(stillAtWork); err != nil {
			return nil, err
		}
	}
	if err := recorder.Recover(stillAtWork); err != nil {
		return nil, err
	}
	return recorder.Undo(redo, force)
}

// StoredSecrets returns the secrets of a run that exists, as far as they can be known without its workflow.
func StoredSecrets(folder journal.Folder, s *state.State) []redact.Secret {
	secrets := redact.InDirectory(s.Launch.Dir)
	worktrees, _ := work.List(folder.WorktreesDir()) // a damaged record must not keep a run from being stopped
	for _, w := range worktrees {
		secrets = append(secrets, redact.InCopies(w.WorkDir(), w.Copied)...)
	}
	for _, name := range s.Launch.Secrets {
		if text := os.Getenv(name); len(text) >= redact.MinCredentialLength {
			secrets = append(secrets, redact.Secret{Name: name, Value: text, Guessed: true})
		}
	}
	secrets = append(secrets, redact.InDirectory(s.Dir)...)
	return append(secrets, formerSecrets(folder, secrets)...)
}

// formerSecrets returns those that the run's checkpoints hold, and whose variable or file has since changed or gone.
// They have names of their own, so that none is put back into an input as the present value of its variable.
func formerSecrets(folder journal.Folder, present []redact.Secret) (former []redact.Secret) {
	const prefix = "former:"
	known := redact.New(append(redact.InEnvironment(os.Environ()), present...)...)
	for text, name := range work.NotedSecrets(folder.CheckpointsDir()) {
		if known.FindForms([]byte(text))[text] == "" {
			former = append(former, redact.Secret{Name: prefix + strings.TrimPrefix(name, prefix), Value: text, Guessed: true})
		}
	}
	return former
}
