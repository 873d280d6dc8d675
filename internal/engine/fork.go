package engine

import (
	"context"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/confine"
	"github.com/flow/flow/internal/engine/fork"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/work"
	"github.com/flow/flow/sdk"
)

// Inherit makes the folder of a new run, with the past of another up to a point. The run exists once
// [Launcher.LaunchAgain] has recorded its fork. Until then, whoever gives up must call [journal.Journal.DiscardFork].
func (l *Launcher) Inherit(
	ctx context.Context, from journal.Folder, point event.ForkPoint, origins []checkpoint.Origin,
) (*fork.Fork, error) {
	if err := l.create(); err != nil {
		return nil, err
	}
	// The commit that is checked out may be an agent's, and a hook or a filter may start its code.
	maker := work.Maker{Pool: l.tools.Pool, Env: l.tools.Env, SkipHooks: true, Confine: l.confineCheckout}
	f, err := fork.Begin(ctx, l.Journal, maker, from, point, origins)
	if err == nil {
		l.LearnSecrets(from)
	}
	return f, err
}

// confineCheckout keeps Git to the folders that it needs for a fork's worktree, if the workflow confines anything.
func (l *Launcher) confineCheckout(program *proc.Command, needs []string) (err error) {
	if !l.Binding.Plan.Confines() {
		return nil
	}
	request := confine.Request{Access: sdk.Read, Dir: l.folder.WorktreesDir(), Needs: needs, Env: program.Env}
	if program.Confinement, err = confine.New(l.Journal, nil).Plan(request); err != nil {
		return err
	}
	program.Confinement.TempDir = l.tools.Pool.TempPath(launch.SocketRoot())
	program.Env = append(program.Env, "TMPDIR="+program.Confinement.TempDir)
	return nil
}

// LearnSecrets adds those that the files of a run hold: this run's, or those of the one that it is a fork of.
func (l *Launcher) LearnSecrets(folder journal.Folder) {
	l.Journal.View(func(s *state.State) { l.tools.Secrets.Add(StoredSecrets(folder, s)...) })
}
