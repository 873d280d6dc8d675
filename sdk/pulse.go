package sdk

import (
	"sync"
	"sync/atomic"
	"time"
)

// A Pulse emits [Alive] for a runtime, at a steady rate however fast a reply streams. It is safe for concurrent use.
type Pulse struct {
	beaten, working atomic.Bool
	stop            chan struct{}
	running         sync.WaitGroup
}

// StartPulse returns a pulse that is silent so far. The caller must stop it before its call returns.
func StartPulse(emit func(Event)) *Pulse {
	p := &Pulse{stop: make(chan struct{})}
	p.running.Go(func() {
		for {
			select {
			case <-p.stop:
				return
			case <-time.After(250 * time.Millisecond):
				if p.beaten.Swap(false) || p.working.Load() {
					emit(Alive{})
				}
			}
		}
	})
	return p
}

// Beat notes one sign of life, such as a piece of a reply.
func (p *Pulse) Beat() { p.beaten.Store(true) }

// SetWorking says whether work is under way that gives no signs by itself, such as a command.
func (p *Pulse) SetWorking(working bool) { p.working.Store(working) }

// Stop returns once the pulse has emitted its last event.
func (p *Pulse) Stop() {
	close(p.stop)
	p.running.Wait()
}
