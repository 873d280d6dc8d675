package proc

import (
	"context"
	"sync"
	"time"
)

// A Timer is a context with a timeout that does not run while the timer is held.
//
// A program is given its deadline as it starts, so only [Suspend] may hold a timer while a program runs under it.
type Timer struct {
	context.Context
	cancel context.CancelCauseFunc

	mu       sync.Mutex
	alarm    *time.Timer
	deadline time.Time     // while it runs
	left     time.Duration // while it is held
	holds    int
}

// expiry is the cause with which a [Timer] ends.
type expiry struct{ error }

func (e expiry) Unwrap() error { return e.error }

// NewTimer returns a running timer, which ends with cause. It must be closed.
func NewTimer(ctx context.Context, timeout time.Duration, cause error) *Timer {
	underWay.Lock()
	defer underWay.Unlock()
	t := &Timer{deadline: time.Now().Add(timeout)}
	t.Context, t.cancel = context.WithCancelCause(ctx)
	t.alarm = time.AfterFunc(timeout, func() { t.cancel(expiry{cause}) })
	underWay.timers[t] = true
	return t
}

// Deadline implements [context.Context]. It moves on while the timer is held.
func (t *Timer) Deadline() (time.Time, bool) {
	outer, hasOuter := t.Context.Deadline()
	t.mu.Lock()
	defer t.mu.Unlock()
	own := t.deadline
	if t.holds > 0 {
		own = time.Now().Add(t.left)
	}
	if hasOuter && outer.Before(own) {
		return outer, true
	}
	return own, true
}

// Left returns how much of its own timeout is left.
func (t *Timer) Left() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holds > 0 {
		return t.left
	}
	return time.Until(t.deadline)
}

// Hold stops the time until there has been a Release for every Hold.
func (t *Timer) Hold() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holds++; t.holds == 1 {
		t.alarm.Stop()
		t.left = time.Until(t.deadline)
	}
}

// Release ends one Hold.
func (t *Timer) Release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.holds--; t.holds == 0 && t.Err() == nil {
		t.deadline = time.Now().Add(t.left)
		t.alarm.Reset(t.left)
	}
}

// Close cancels the context.
func (t *Timer) Close() {
	underWay.Lock()
	defer underWay.Unlock()
	delete(underWay.timers, t)
	t.alarm.Stop()
	t.cancel(nil)
}
