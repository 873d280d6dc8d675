package dashboard

import (
	"slices"
	"sync"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/graph"
	"github.com/flow/flow/internal/runview"
)

// A run is one that somebody is looking at.
type run struct {
	event.Summary
	id       string // Summary is empty until the first read
	mu       sync.Mutex
	follower runview.Follower
	model    *runview.Run

	graph    *graph.Graph
	graphErr error
	graphOf  *event.Launch // the launch whose workflow those two are about

	comparisons []*comparison // the latest last
	points      forkPoints
}

// recentRuns keeps the runs that were asked for last, so that a page which follows one reads only its new events.
type recentRuns struct {
	mu   sync.Mutex
	runs []*run // the latest last
}

// with brings a run up to date, and has it to itself for use.
func (recent *recentRuns) with(history host.History, id string, use func(*run) error) (err error) {
	r := recent.take(history, id)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.model, r.Summary, err = r.follower.Update(); err != nil {
		return err
	}
	return use(r)
}

func (recent *recentRuns) take(history host.History, id string) *run {
	const kept = 12
	recent.mu.Lock()
	defer recent.mu.Unlock()
	r := &run{id: id, follower: runview.Follower{History: history, ID: id, Retention: runview.WholeHistory}}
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
