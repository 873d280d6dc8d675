package fleet

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/worker"
)

// slots bound the runs at work on one worker. As a [worker.SlotSupplier] they let it poll the
// shared queue only while it has room, so that a run waits there for whoever is free first.
type slots struct {
	working chan struct{} // has an element for each run at work

	mu      sync.Mutex
	load    map[string]*time.Timer // the runs that have a slot or want one; with a timer, only a claim
	polling bool
	changed chan struct{} // closed and replaced with each change
}

func newSlots(n int) *slots {
	return &slots{working: make(chan struct{}, n), load: map[string]*time.Timer{}, changed: make(chan struct{})}
}

func (s *slots) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
	close(s.changed)
	s.changed = make(chan struct{})
}

// promise keeps room for a run that has been claimed. That lapses, since the run may be stopped before it comes.
func (s *slots) promise(id string) {
	s.change(func() {
		var lapse *time.Timer
		lapse = time.AfterFunc(heartbeatTimeout, func() {
			s.change(func() {
				if s.load[id] == lapse {
					delete(s.load, id)
				}
			})
		})
		s.load[id] = lapse
	})
}

// take waits for a slot.
func (s *slots) take(ctx context.Context, id string) (release func(), err error) {
	s.change(func() { s.load[id] = nil })
	leave := func() { s.change(func() { delete(s.load, id) }) }
	select {
	case s.working <- struct{}{}:
		return func() { <-s.working; leave() }, nil
	case <-ctx.Done():
		leave()
		return nil, context.Cause(ctx)
	}
}

func (s *slots) ReserveSlot(ctx context.Context, _ worker.SlotReservationInfo) (*worker.SlotPermit, error) {
	for {
		s.mu.Lock()
		free, changed := !s.polling && len(s.load) < cap(s.working), s.changed
		s.polling = s.polling || free
		s.mu.Unlock()
		if free {
			return &worker.SlotPermit{}, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *slots) ReleaseSlot(worker.SlotReleaseInfo) { s.change(func() { s.polling = false }) }

func (*slots) TryReserveSlot(worker.SlotReservationInfo) *worker.SlotPermit { return nil }
func (*slots) MarkSlotUsed(worker.SlotMarkUsedInfo)                         {}
func (*slots) MaxSlots() int                                                { return 1 }
