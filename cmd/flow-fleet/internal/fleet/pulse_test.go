package fleet

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/flow/flow/host/event"
)

func TestHeartbeatsAreRareAndChangesPrompt(t *testing.T) {
	started := time.Now()
	pause := &event.Pause{Wait: event.Wait{Reason: event.ForLimit, Until: started.Add(time.Hour)}}
	for timeout, most := range map[time.Duration]int{heartbeatTimeout: 360, 10 * time.Second: 720} {
		p, sent := newPulse(started, timeout), []int{0}
		for second := 1; second <= 3600; second++ {
			s := event.Summary{Status: event.Running, Stage: strconv.Itoa(second)}
			if second < 45 { // It is being cloned.
				s = event.Summary{}
			} else if second >= 1001 && second < 2002 {
				s.Status, s.Pause = event.Paused, pause
			}
			if silence := time.Duration(second-sent[len(sent)-1]) * time.Second; silence > timeout*2/3 {
				t.Fatalf("with a timeout of %v, the worker is silent for %v", timeout, silence)
			}
			if p.due(started.Add(time.Duration(second)*time.Second), s) {
				sent = append(sent, second)
			}
		}
		if len(sent) > most {
			t.Errorf("with a timeout of %v, an hour has %d heartbeats", timeout, len(sent))
		}
		for _, change := range []int{45, 1001, 2002} {
			if !slices.Contains(sent, change) {
				t.Errorf("the change at second %d was not sent at once", change)
			}
		}
	}
}
