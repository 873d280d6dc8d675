package publish

import (
	"context"
	"fmt"
	"sync"

	"github.com/flow/flow/internal/filelock"
)

// locks keep a picture from being rendered twice at once. Processes take turns at a project, by a lock on
// its file. A publisher's callers share that lock, and wait only for one who wants the very same picture.
type locks struct {
	mu       sync.Mutex
	turns    map[string]chan struct{} // each is closed when its turn ends
	projects map[string]*projectLock  // by path
}

type projectLock struct {
	filelock.Lock
	holders int
}

// lock waits until a resolved request may be rendered, or ctx ends.
func (l *locks) lock(ctx context.Context, r Request) (unlock func(), err error) {
	endTurn, err := l.takeTurn(ctx, fmt.Sprintf("%q %q %q %q", r.Project, r.Producer, r.Recipe, r.Options))
	if err != nil {
		return nil, err
	}
	if err := l.holdProject(ctx, r.Project); err != nil {
		endTurn()
		return nil, err
	}
	return func() {
		l.releaseProject(r.Project)
		endTurn()
	}, nil
}

// takeTurn waits until no other caller has the key.
func (l *locks) takeTurn(ctx context.Context, key string) (end func(), err error) {
	l.mu.Lock()
	for l.turns[key] != nil {
		ended := l.turns[key]
		l.mu.Unlock()
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-ended:
		}
		l.mu.Lock()
	}
	defer l.mu.Unlock()
	l.turns[key] = make(chan struct{})
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		close(l.turns[key])
		delete(l.turns, key)
	}, nil
}

func (l *locks) holdProject(ctx context.Context, path string) error {
	// Only one caller waits for the file, or a second would be waiting for the first.
	endTurn, err := l.takeTurn(ctx, path)
	if err != nil {
		return err
	}
	defer endTurn()
	if l.joinHolders(path) {
		return nil
	}
	lock, err := filelock.Wait(ctx, path)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.projects[path] = &projectLock{Lock: lock, holders: 1}
	return nil
}

func (l *locks) joinHolders(path string) (joined bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	held, joined := l.projects[path]
	if joined {
		held.holders++
	}
	return joined
}

func (l *locks) releaseProject(path string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	held := l.projects[path]
	if held.holders--; held.holders == 0 {
		held.Release()
		delete(l.projects, path)
	}
}
