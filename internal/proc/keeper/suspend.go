package keeper

import (
	"slices"
	"syscall"
	"time"
)

// take takes an order from the inbox. If it is to suspend, the members stay stopped until
// the next order or the parent's death, which is then returned in its place.
func (t *task) take(o Order, parentLives bool, members func() []process) (Order, bool) {
	t.orders.taken()
	if o.Suspend {
		stopped := stopAll(members)
		o, parentLives = t.orders.next()
		// Children stop last and go on first, so that no shell sees its job stopped.
		for _, p := range slices.Backward(stopped) {
			_ = syscall.Kill(p.pid, syscall.SIGCONT) // it may have been killed
		}
	}
	t.postpone(o.ContinueAfter)
	return o, parentLives
}

func (t *task) postpone(by time.Duration) {
	if !t.deadline.IsZero() {
		t.deadline = t.deadline.Add(by)
	}
}

// stopAll looks again until it stops nothing new, since a process may fork just before it stops.
func stopAll(find func() []process) (stopped []process) {
	seen := map[identity]bool{}
	for before := -1; len(stopped) > before; time.Sleep(pollInterval) {
		before = len(stopped)
		for _, p := range find() {
			if !seen[p.identity] && syscall.Kill(p.pid, syscall.SIGSTOP) == nil {
				seen[p.identity], stopped = true, append(stopped, p)
			}
		}
	}
	return stopped
}
