package runner

import (
	"context"
	"sync"

	"github.com/flow/flow/internal/proc"
)

// A clock is the timeout of a stage. It stands still while all the stages
// that are under way inside it are paused. The nil clock is no timeout.
type clock struct {
	timer *proc.Timer
	outer *clock

	mu               sync.Mutex
	working, resting int // the stages inside it, at any depth
}

// work counts a stage as under way, until the returned function is called.
func (c *clock) work() (done func()) {
	c.count(1, 0)
	return func() { c.count(-1, 0) }
}

// rest counts a stage that is under way as paused, until the returned function is called.
func (c *clock) rest() (done func()) {
	c.count(-1, 1)
	return func() { c.count(1, -1) }
}

// Rest stops the clock of the stage that runs under ctx, until the returned function is called.
func Rest(ctx context.Context) (done func()) { return clockOf(ctx).rest() }

func (c *clock) count(working, resting int) {
	for ; c != nil; c = c.outer {
		c.mu.Lock()
		wasStill := c.isStill()
		c.working, c.resting = c.working+working, c.resting+resting
		if c.isStill() && !wasStill {
			c.timer.Hold()
		} else if wasStill && !c.isStill() {
			c.timer.Release()
		}
		c.mu.Unlock()
	}
}

func (c *clock) isStill() bool { return c.resting > 0 && c.working == 0 }

type clockKey struct{}

// withClock gives the stages that run under the returned context a clock, inside any that ctx has.
// A stage that holds no others is itself the one at work inside its clock.
func withClock(timer *proc.Timer, holdsStages bool) context.Context {
	c := &clock{timer: timer, outer: clockOf(timer)}
	if !holdsStages {
		c.working = 1
	}
	return context.WithValue(timer, clockKey{}, c)
}

func clockOf(ctx context.Context) *clock {
	c, _ := ctx.Value(clockKey{}).(*clock)
	return c
}
