package proc

import (
	"sync"
	"time"

	"github.com/flow/flow/internal/proc/keeper"
)

// Job control stops a whole process, so this holds what all of its pools run. It stays locked during a suspension.
var underWay = struct {
	sync.Mutex
	programs map[*Process]bool
	timers   map[*Timer]bool
}{programs: map[*Process]bool{}, timers: map[*Timer]bool{}}

// Suspend stops every program of this process with all that it has started, and holds every
// [Timer], until proceed is called. If this process dies meanwhile, the programs are ended as always.
func Suspend() (proceed func()) {
	underWay.Lock()
	began := time.Now()
	for timer := range underWay.timers {
		timer.Hold()
	}
	for program := range underWay.programs {
		program.order(keeper.Order{Suspend: true})
	}
	return func() {
		defer underWay.Unlock()
		for timer := range underWay.timers {
			timer.Release()
		}
		// This is longer than any timer was held, so that no keeper's deadline comes before its context's.
		lasted := max(1, time.Since(began))
		for program := range underWay.programs {
			program.order(keeper.Order{ContinueAfter: lasted})
		}
	}
}
