package engine

import (
	"context"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/fork"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/work"
)

// Inherit makes the folder of a new run, with the past of another up to a point. The run exists once
// [Launcher.LaunchAgain] has recorded its fork. Until then, whoever gives up must call [journal.Journal.DiscardFork].
func (l *Launcher) Inherit(
	ctx context.Context, from journal.Folder, point event.ForkPoint, origins []checkpoint.Origin,
) (*fork.Fork, error) {
	if err := l.create(); err != nil {
		return nil, err
	}
	f, err := fork.Begin(ctx, l.Journal, work.Maker{Pool: l.tools.Pool, Env: l.tools.Env}, from, point, origins)
	if err == nil {
		l.LearnSecrets(from)
	}
	return f, err
}

// LearnSecrets adds those that the files of a run hold: this run's, or those of the one that it is a fork of.
func (l *Launcher) LearnSecrets(folder journal.Folder) {
	l.Journal.View(func(s *state.State) { l.tools.Secrets.Add(StoredSecrets(folder, s)...) })
}
