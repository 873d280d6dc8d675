package runview

import (
	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

// A Follower keeps a [Run] up to date with its journal, and reads each event once.
type Follower struct {
	History   host.History
	ID        string
	Retention Retention

	tail *host.Tail
	run  *Run
}

// Update reads the new events, and returns the run with its summary, whose large values stay in
// their files. The run is the same as last time, unless it had to be read again from its start.
func (f *Follower) Update() (*Run, event.Summary, error) {
	// A tail that fails may only have lost its run, which has gone or given its id to another.
	if f.tail != nil {
		if summary, err := f.read(); err == nil {
			return f.run, summary, nil
		}
	}
	f.run = New(f.Retention)
	tail, err := f.History.Tail(f.ID)
	if err != nil {
		return f.run, event.Summary{}, err
	}
	f.tail = tail
	summary, err := f.read()
	return f.run, summary, err
}

func (f *Follower) read() (event.Summary, error) {
	summary, err := f.tail.Update(func(e event.Event) { f.run.Apply(e) })
	if err != nil {
		f.tail = nil
	}
	return summary, err
}
