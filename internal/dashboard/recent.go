package dashboard

import (
	"slices"
	"sync"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/dashboard/internal/timeline"
	"github.com/flow/flow/internal/graph"
)

// A run is one that somebody is looking at.
type run struct {
	event.Summary
	id       string // Summary is empty until the first read
	mu       sync.Mutex
	tail     *host.Tail
	timeline *timeline.Timeline

	graph     *graph.Graph
	graphErr  error
	graphCopy string // the copy of the workflow that those are of
}

// recentRuns keeps the runs that were asked for last, so that a page which follows one reads only its new events.
type recentRuns struct {
	mu   sync.Mutex
	runs []*run // the latest last
}

// with brings a run up to date, and has it to itself for use.
func (recent *recentRuns) with(history host.History, id string, use func(*run) error) error {
	r := recent.take(id)
	r.mu.Lock()
	defer r.mu.Unlock()
	// A tail that fails may only have lost its run, which has gone or given its id to another.
	if r.tail == nil || r.update() != nil {
		if err := r.open(history); err != nil {
			r.tail = nil
			return err
		}
	}
	return use(r)
}

func (r *run) open(history host.History) (err error) {
	r.timeline, r.graphCopy = timeline.New(), ""
	if r.tail, err = history.Tail(r.id); err != nil {
		return err
	}
	return r.update()
}

func (r *run) update() (err error) {
	r.Summary, err = r.tail.Update(r.timeline.Apply)
	return err
}

func (recent *recentRuns) take(id string) *run {
	const kept = 12
	recent.mu.Lock()
	defer recent.mu.Unlock()
	r := &run{id: id}
	if i := slices.IndexFunc(recent.runs, func(known *run) bool { return known.id == id }); i >= 0 {
		r = recent.runs[i]
		recent.runs = slices.Delete(recent.runs, i, i+1)
	} else if len(recent.runs) == kept {
		recent.runs = slices.Delete(recent.runs, 0, 1)
	}
	recent.runs = append(recent.runs, r)
	return r
}

// URL is that of the run's page.
func (r *run) URL() string { return home() + "/runs/" + r.id }
