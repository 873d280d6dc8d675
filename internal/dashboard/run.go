package dashboard

import (
	"errors"
	"html/template"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"time"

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
	Asking   *runview.Attempt
	Rows     []row
	Window   window
	Graph    template.HTML
	GraphErr error
}

// NotifyError says why the run's notify command has failed, if it has.
func (v runView) NotifyError() string { return notify.Failure(v.Folder) }

func runPage(r *run, request *http.Request) ([]byte, error) {
	const pageSize = 100
	view := runView{run: r, Card: card{&r.Summary}, Launch: r.model.Launch, Asking: r.model.Asking}
	entries := r.model.Timeline()
	view.Window = newWindow(int64(len(entries)), pageSize, from(request, atEnd))
	for _, entry := range entries[view.Window.From:view.Window.To] {
		view.Rows = append(view.Rows, r.newRow(entry, request))
	}
	placeBars(view.Rows)

	if r.graphOf != view.Launch {
		r.graph, r.graphErr = r.loadGraph(view.Launch.Source)
		r.graphOf = view.Launch
	}
	if view.GraphErr = r.graphErr; r.graphErr == nil {
		view.Graph = template.HTML(r.graph.TracedSVG(r.trace())) // which escapes its text
	}
	return render(dashboardKit(), "run", r.Workflow+" "+string(r.Status), view)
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
			trace.States[visit.Path] = string(visit.Latest().State(r.Status))
		}
	}
	switch r.Status {
	case event.Succeeded:
		trace.States["end"] = string(runview.Done)
	case event.Failed:
		trace.States["fail"] = string(runview.Failed)
	}
	return trace
}

// A row of the timeline is an attempt, or else only a Resumption or a Note.
type row struct {
	*runview.Attempt
	Resumption *runview.Resumption
	Note       *runview.Note
	Run        *run
	State      runview.State
	Lasted     time.Duration // so far
	Log        string        // its path in the run's folder
	Feedback   *shownValue
	Fields     []shownValue
	Preview    *previewRow

	BarStart, BarLength float64 // in per cent
}

// PauseText is empty unless the attempt is in a pause now.
func (r row) PauseText() string {
	if r.Pause == nil || !r.Run.Status.Live() {
		return ""
	}
	return runview.PauseText(r.Pause)
}

func (r *run) newRow(entry runview.Entry, request *http.Request) row {
	a := entry.Attempt
	if a == nil {
		return row{Resumption: entry.Resumption, Note: entry.Note}
	}
	view := row{Attempt: a, Run: r, State: a.State(r.Status), Lasted: a.Elapsed(), Log: a.Log(r.Folder)}
	if a.Open() {
		// It counts whole seconds, so that the page changes no more often than that.
		view.Lasted = max(0, time.Duration(r.ElapsedMS)*time.Millisecond-a.Offset).Truncate(time.Second)
	}
	if a.End != nil {
		view.Fields, view.Preview = r.fieldsOf(a.End), r.newPreviewRow(a, request)
		if a.End.Feedback != nil {
			view.Feedback = new(r.Show("", a.End.Feedback.Text))
		}
	}
	return view
}

// placeBars lays the attempts on one axis, which shows what ran side by side.
func placeBars(rows []row) {
	start, end := time.Duration(math.MaxInt64), time.Duration(0)
	for _, r := range rows {
		if r.Attempt != nil {
			start, end = min(start, r.Offset), max(end, r.Offset+r.Lasted)
		}
	}
	const thinnest = 1.5
	scale := (100 - thinnest) / float64(max(1, end-start))
	for i, r := range rows {
		if r.Attempt != nil {
			rows[i].BarStart, rows[i].BarLength = float64(r.Offset-start)*scale, float64(r.Lasted)*scale+thinnest
		}
	}
}
