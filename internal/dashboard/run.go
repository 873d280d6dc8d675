package dashboard

import (
	"cmp"
	"errors"
	"html/template"
	"net/http"
	"os"
	"path/filepath"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/graph"
	"github.com/flow/flow/internal/notify"
	"github.com/flow/flow/internal/runview"
)

// A runView is the page of a run.
type runView struct {
	*run
	Card     card
	Launch   *event.Launch
	Question *questionView
	Review   *review // at a question, if the run has checkpoints
	timeline
	Graph    template.HTML
	GraphErr error
}

// NotifyError says why the run's notify command has failed, if it has.
func (v runView) NotifyError() string { return notify.Failure(v.Folder) }

// ExceededNoun says what a resume grants one more of.
func (r *run) ExceededNoun() string { return runview.EdgeNoun(r.Corrections[r.Exceeded]) }

// HasCheckpoints says whether there are changes to be looked at.
func (r *run) HasCheckpoints() bool { return r.model.HasCheckpoints() }

// Presented returns the text that a run has presented as its result.
func (r *run) Presented() (proseView, error) {
	return r.Prose(r.Present, cmp.Or(r.model.End, &event.RunEnd{}).Markdown)
}

func runPage(r *run, request *http.Request) (_ []byte, err error) {
	view := runView{
		run: r, Card: card{Summary: &r.Summary}, Launch: r.model.Launch,
		Question: r.newQuestion(), timeline: r.newTimeline(request),
	}
	if view.Question != nil && r.HasCheckpoints() {
		if view.Review, err = r.newReview(scope{}, 0); err != nil {
			return nil, err
		}
	}
	if r.graphOf != view.Launch {
		r.graph, r.graphErr = r.loadGraph(view.Launch.Source)
		r.graphOf = view.Launch
	}
	if view.GraphErr = r.graphErr; r.graphErr == nil {
		view.Graph = template.HTML(r.graph.TracedSVG(r.trace())) // which escapes its text
	}
	return render(dashboardKit(), "run", r.Workflow+" "+string(view.Card.State()), view)
}

func (r *run) loadGraph(source event.Source) (*graph.Graph, error) {
	const largest = 100 << 10 // some thousand stages, which take too long to check and are no picture
	for _, file := range source.Files {
		info, err := os.Stat(filepath.Join(r.Folder, source.Dir, file.Copy))
		if err == nil && file.Path == source.Path && info.Size() > largest {
			return nil, errors.New("the workflow is too large to draw here; flow graph draws it")
		}
	}
	w, err := r.model.Workflow(r.Folder)
	if err != nil {
		return nil, err
	}
	return graph.New(w), nil
}

// trace returns the way that the run has taken through its own workflow.
func (r *run) trace() graph.Trace {
	trace := graph.Trace{States: map[string]string{}, Edges: map[string]int{}}
	for exit, count := range r.model.Exits {
		trace.Edges[graph.EdgeName(exit.Stage, exit.Outcome, exit.Exhausted)] = count
	}
	for _, outer := range r.model.Visits() {
		drawn := []*runview.Visit{outer}
		if outer.Latest().Start.Kind == "parallel" {
			drawn = append(drawn, outer.Inner...)
		}
		for _, visit := range drawn {
			trace.States[visit.Path] = string(r.stateOf(visit.Latest()))
		}
	}
	switch (card{Summary: &r.Summary}).State() {
	case event.Succeeded:
		trace.States["end"] = string(runview.Done)
	case event.Failed:
		trace.States["fail"] = string(runview.Failed)
	}
	return trace
}
