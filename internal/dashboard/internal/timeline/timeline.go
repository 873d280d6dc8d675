// Package timeline folds a run's events into what there is to show of it: every visit
// to a stage with the visits inside it, and every agent call.
package timeline

import (
	"cmp"
	"strings"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/graph"
)

// A Timeline is a run so far.
type Timeline struct {
	Launch   *event.Launch // the latest
	Seq      int64
	Calls    map[int]*Call
	Previews map[string][]*Visit // those that made a bundle, by their stage's path
	Asking   *Visit              // the gate that waits for a person

	top     Visit
	open    map[string]*Visit // by path
	latest  map[string]*Visit // of the run's own stages
	edges   map[string]int
	clock   time.Duration // which stands still while the run does
	updated time.Time
}

// New returns a timeline that has seen no event.
func New() *Timeline {
	return &Timeline{
		Calls: map[int]*Call{}, Previews: map[string][]*Visit{},
		top: Visit{Depth: -1}, open: map[string]*Visit{}, latest: map[string]*Visit{}, edges: map[string]int{},
	}
}

// Apply adds the next event.
func (t *Timeline) Apply(e event.Event) {
	if _, launch := e.Body.(*event.Launch); !launch && t.Asking == nil {
		t.clock += max(0, e.Time.Sub(t.updated))
	}
	t.Seq, t.updated = e.Seq, e.Time

	switch body := e.Body.(type) {
	case *event.Launch:
		// Without a note the run has only waited, and its stages go on.
		if t.Launch = body; body.Resume != nil && body.Resume.Note != "" {
			t.abandon()
			t.top.inner = append(t.top.inner, &Visit{Seq: e.Seq, Time: e.Time, Resume: body.Resume})
		}
	case *event.RunEnd:
		t.abandon()
	case *event.StageStart:
		t.start(e, body)
	default:
		if v := t.open[e.Stage]; v != nil {
			t.applyTo(v, e)
		}
	}
}

func (t *Timeline) start(e event.Event, start *event.StageStart) {
	if t.open[e.Stage] != nil {
		return // taken up again after a question
	}
	outer := cmp.Or(t.open[start.Parent], &t.top)
	v := &Visit{Seq: e.Seq, Time: e.Time, Path: e.Stage, Start: start, Depth: outer.Depth + 1, At: t.clock, outer: outer}
	outer.inner, t.open[e.Stage] = append(outer.inner, v), v
	if !strings.ContainsAny(e.Stage, ".[") {
		t.latest[e.Stage] = v
	}
}

func (t *Timeline) applyTo(v *Visit, e event.Event) {
	switch body := e.Body.(type) {
	case *event.StageEnd:
		v.End = body
		t.close(v)
		if v.Depth == 0 {
			t.edges[graph.EdgeName(v.Path, body.Outcome, body.Edge != nil && body.Edge.Exhausted)] += taken(body)
		}
		if v.BundleDir() != "" {
			t.Previews[v.Path] = append(t.Previews[v.Path], v)
		}
	case *event.StageFail:
		v.Fail = body
		t.close(v)
	case *event.Question:
		v.Question, v.QuestionSeq, t.Asking = body, e.Seq, v
	case *event.Verdict:
		v.Verdict, t.Asking = body, nil
	case *event.CallStart:
		t.Calls[body.Call] = &Call{CallStart: body, Visit: v}
		v.Calls = append(v.Calls, t.Calls[body.Call])
	default:
		if len(v.Calls) > 0 { // a stage makes one call at a time
			v.Calls[len(v.Calls)-1].apply(body)
		}
	}
}

// taken is 0 for a bounded edge that was asked for once too often, and failed the run.
func taken(end *event.StageEnd) int {
	if end.Error != "" && end.Edge != nil && (end.Edge.Max > 0 || end.Edge.Exhausted) {
		return 0
	}
	return 1
}

func (t *Timeline) close(v *Visit) {
	v.LastSeq, v.Took = t.Seq, t.clock-v.At
	delete(t.open, v.Path)
}

// abandon closes the visits that a crash or a stop has left without an end.
func (t *Timeline) abandon() {
	for _, v := range t.open {
		for _, call := range v.Calls {
			if call.End == nil {
				call.apply(&event.Usage{}) // what it had yet to report is unknown
			}
		}
		t.close(v)
	}
	t.Asking = nil
}

// Visits returns all visits in the order of their starts, but each with those inside it right after it.
func (t *Timeline) Visits() []*Visit { return t.top.appendInner(nil) }

// Trace returns the way through the run's own workflow.
func (t *Timeline) Trace(run event.Status) graph.Trace {
	trace := graph.Trace{States: map[string]string{}, Edges: t.edges}
	for name, v := range t.latest {
		trace.States[name] = string(v.State(run))
	}
	switch run {
	case event.Succeeded:
		trace.States["end"] = string(Done)
	case event.Failed:
		trace.States["fail"] = string(Failed)
	default:
	}
	return trace
}
