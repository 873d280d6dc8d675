package checkpoint

import (
	"context"
	"errors"
	"math"
	"os"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/filelock"
	"github.com/flow/flow/internal/work"
)

// A Place is a stage's hold on the checkout that it works in.
type Place struct {
	recorder *Recorder
	checkout *checkout
	dir      string
	turns    int64
	lock     filelock.Lock // the turn among other runs, if it has one
}

// Occupy enters the checkout that holds a directory, for a stage. It returns nil outside a repository.
//
// A stage that puts files back or commits them must be alone in its checkout,
// or it would take the work of another, of this run or any other, for its own. It waits for its turn.
// rest stops the stage's timeout while it waits for another run, until the function that it returns is called.
func (r *Recorder) Occupy(
	ctx context.Context, dir, stage string, alone bool, rest func(context.Context) (done func()),
) (*Place, error) {
	c, err := r.find(dir)
	if err != nil && (alone || !errors.Is(err, work.ErrNoRepository)) {
		return nil, err
	}
	// While the run works elsewhere, the user may well be working in their own checkout.
	err = r.leaveIdle(func(other *checkout, known state.Checkout) bool { return other != c && !known.Worktree })
	if err != nil || c == nil {
		return nil, err
	}
	p := &Place{recorder: r, checkout: c, dir: dir, turns: 1}
	if alone {
		p.turns = math.MaxInt32
	}
	if c.turns.Acquire(ctx, p.turns) != nil {
		return nil, context.Cause(ctx)
	}
	// A run that a stage has started works in that stage's turn, and would wait for it for ever.
	if os.Getenv("FLOW_RUN_ID") == "" {
		if p.lock, err = p.takeTurn(ctx, stage, alone, rest); err != nil && (alone || ctx.Err() != nil) {
			c.turns.Release(p.turns)
			return nil, err
		}
	}
	r.countUser(c, 1)
	if err := r.with(c, func(t *work.Tracker) error { return r.enter(t, dir) }); err != nil {
		p.Release()
		return nil, r.unlessOptional(err)
	}
	return p, nil
}

// takeTurn records a pause if the turn among other runs does not come at once.
func (p *Place) takeTurn(
	ctx context.Context, stage string, alone bool, rest func(context.Context) (done func()),
) (filelock.Lock, error) {
	const unnoticed = 200 * time.Millisecond
	path, records := p.checkout.located.TurnsPath(), p.recorder.journal
	briefly, cancel := context.WithTimeoutCause(ctx, unnoticed, filelock.ErrHeld)
	defer cancel()
	if lock, err := filelock.TakeTurn(briefly, path, alone); !errors.Is(err, filelock.ErrHeld) {
		return lock, err
	}
	defer rest(ctx)()
	pause := &event.Pause{Wait: event.Wait{Reason: event.ForTurn}, Detail: "another run is at work in this checkout"}
	if err := records.Record(stage, pause); err != nil {
		return filelock.Lock{}, err
	}
	lock, err := filelock.TakeTurn(ctx, path, alone)
	if err != nil {
		return lock, err
	}
	if err := records.Record(stage, &event.PauseEnd{Reason: event.ForTurn}); err != nil {
		lock.Release()
		return filelock.Lock{}, err
	}
	return lock, nil
}

func (r *Recorder) countUser(c *checkout, more int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c.users += more
}

// Release must be called once the stage is over.
func (p *Place) Release() {
	p.recorder.countUser(p.checkout, -1)
	if p.lock.File != nil {
		p.lock.Release()
	}
	p.checkout.turns.Release(p.turns)
}
