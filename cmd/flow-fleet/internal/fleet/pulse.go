package fleet

import (
	"time"

	"github.com/flow/flow/host/event"
)

// A pulse decides when an activity sends a heartbeat. Temporal Cloud bills each one, so they are
// rare, except that a run which starts, pauses or goes on says so at once. No order waits
// for a heartbeat, since a stop comes as a task of its own.
type pulse struct {
	interval time.Duration
	last     time.Time
	told     standing
}

// A standing is the part of a summary that must not be out of date.
type standing struct {
	status event.Status
	until  time.Time // the end of its pause
}

// newPulse goes by the activity's own timeout, which is shorter if an earlier version has scheduled it.
func newPulse(started time.Time, timeout time.Duration) *pulse {
	return &pulse{interval: timeout * 3 / 5, last: started}
}

// due says whether to send the summary now, and takes it as sent if so.
func (p *pulse) due(now time.Time, s event.Summary) bool {
	current := p.told
	if s.Status.Live() { // Any other status is the activity's result, or is from before its launch.
		current = standing{status: s.Status}
	}
	if s.Pause != nil {
		current.until = s.Pause.Wait.Until
	}
	if current == p.told && now.Sub(p.last) < p.interval {
		return false
	}
	p.last, p.told = now, current
	return true
}
