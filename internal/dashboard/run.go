package dashboard

import (
	"errors"
	"html/template"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/dashboard/internal/timeline"
	"github.com/flow/flow/internal/graph"
)

// A runView is the page of a run.
type runView struct {
	*run
	Card     card
	Launch   *event.Launch
	Asking   *timeline.Visit
	Rows     []row
	Window   window
	Graph    template.HTML
	GraphErr error
}

func runPage(r *run, request *http.Request) ([]byte, error) {
	const pageSize = 100
	view := runView{run: r, Card: card{&r.Summary}, Launch: r.timeline.Launch, Asking: r.timeline.Asking}
	visits := r.timeline.Visits()
	view.Window = newWindow(int64(len(visits)), pageSize, from(request, atEnd))
	for _, visit := range visits[view.Window.From:view.Window.To] {
		view.Rows = append(view.Rows, r.newRow(visit, request))
	}
	placeBars(view.Rows)

	if source := view.Launch.Source; source.Dir != r.graphCopy {
		r.graph, r.graphErr = r.loadGraph(source)
		r.graphCopy = source.Dir
	}
	if view.GraphErr = r.graphErr; r.graphErr == nil {
		view.Graph = template.HTML(r.graph.TracedSVG(r.timeline.Trace(r.Status))) // which escapes its text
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
	w, err := r.tail.Workflow(source)
	if err != nil {
		return nil, err
	}
	return graph.New(w), nil
}

// A row is one visit in the timeline.
type row struct {
	*timeline.Visit
	Run      *run
	State    timeline.State
	Lasted   time.Duration // so far
	Log      string        // its path in the run's folder
	Feedback *shownValue
	Fields   []shownValue
	Preview  *previewRow

	BarStart, BarLength float64 // in per cent
}

func (r *run) newRow(v *timeline.Visit, request *http.Request) row {
	view := row{Visit: v, Run: r}
	if v.Resume != nil {
		return view
	}
	view.State, view.Lasted = v.State(r.Status), v.Took
	last := v.LastSeq
	if last == 0 {
		// Whole seconds, so that the page changes no more often than that.
		view.Lasted, last = max(0, time.Duration(r.ElapsedMS)*time.Millisecond-v.At).Truncate(time.Second), r.timeline.Seq
	}
	if v.End == nil {
		view.Log = r.tail.Log(v.Path, v.Seq, last)
		return view
	}
	if log, ok := v.End.Result["log"].Text(); ok && log != "" {
		view.Log = "logs/" + filepath.Base(log)
	}
	if v.End.Feedback != nil {
		view.Feedback = new(r.Show("", v.End.Feedback.Text))
	}
	view.Fields, view.Preview = r.fieldsOf(v.End), r.newPreviewRow(v, request)
	return view
}

// Doing is the latest word from the agent of a visit that is under way.
func (v row) Doing() *event.Activity {
	if v.LastSeq != 0 || len(v.Calls) == 0 {
		return nil
	}
	if all := v.Calls[len(v.Calls)-1].Activities; len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

// placeBars lays the rows on one axis, which shows what ran side by side.
func placeBars(rows []row) {
	start, end := time.Duration(-1), time.Duration(0)
	for _, r := range rows {
		if r.Resume == nil && (start < 0 || r.At < start) {
			start = r.At
		}
		end = max(end, r.At+r.Lasted)
	}
	const thinnest = 1.5
	scale := (100 - thinnest) / float64(max(1, end-start))
	for i, r := range rows {
		rows[i].BarStart, rows[i].BarLength = float64(r.At-start)*scale, float64(r.Lasted)*scale+thinnest
	}
}
