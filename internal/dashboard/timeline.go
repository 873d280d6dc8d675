package dashboard

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
	"github.com/flow/flow/internal/words"
)

// A timeline is a page of a run's rows.
type timeline struct {
	Rows   []row
	Window window
	// Running has the stages that are at work, and Outside those that are under way or have failed on other pages.
	Running, Outside []landmark
}

// A landmark leads to an attempt's row.
type landmark struct {
	*runview.Attempt
	State runview.State
	URL   string
}

func (r *run) newTimeline(request *http.Request) (t timeline) {
	const pageSize, mostLandmarks = 100, 8
	unfolded := number(request, "items", 0)
	entries := r.model.ShortTimeline(r.Status, unfolded)
	start := int64(atEnd)
	if unfolded != 0 {
		isUnfolded := func(e runview.Entry) bool { return e.Attempt != nil && e.Attempt.Seq == unfolded }
		start = int64(max(0, slices.IndexFunc(entries, isUnfolded)))
	}
	if t.Window = newWindow(int64(len(entries)), pageSize, from(request, start)); unfolded != 0 {
		t.Window.Query = url.Values{"items": {strconv.FormatInt(unfolded, 10)}}
	}
	for _, entry := range entries[t.Window.From:t.Window.To] {
		t.Rows = append(t.Rows, r.newRow(entry, request))
	}
	placeBars(t.Rows)

	for i, entry := range entries {
		a := entry.Attempt
		if a == nil || len(a.Inner) > 0 || a != a.Visit.Latest() {
			continue
		}
		state, isShown := r.stateOf(a), t.Window.From <= int64(i) && int64(i) < t.Window.To
		if !a.Open() && (isShown || state != runview.Failed) {
			continue
		}
		mark := landmark{a, state, fmt.Sprint("#visit-", a.Seq)}
		if !isShown {
			mark.URL = t.Window.URL(int64(i)) + mark.URL
			t.Outside = append(t.Outside[max(0, len(t.Outside)+1-mostLandmarks):], mark)
		}
		if state == runview.State(event.Running) && len(t.Running) < mostLandmarks {
			t.Running = append(t.Running, mark)
		}
	}
	return t
}

// stateOf tells an attempt that a person has stopped from one that has failed.
func (r *run) stateOf(a *runview.Attempt) runview.State {
	if a.Fail != nil && runview.IsStop(a.Fail.Error) {
		return runview.State(stopped)
	}
	return a.State(r.Status)
}

// A row of the timeline is an attempt, or else only a Resumption, a Note or a Fold.
type row struct {
	*runview.Attempt
	Resumption *runview.Resumption
	Note       *runview.Note
	Fold       *runview.Fold
	Run        *run
	State      runview.State
	Lasted     time.Duration // so far
	Log        string        // its path in the run's folder
	Feedback   *shownValue
	Fields     []shownValue
	Preview    *previewRow

	BarStart, BarLength float64 // in per cent
}

func (r *run) newRow(entry runview.Entry, request *http.Request) row {
	a := entry.Attempt
	if a == nil {
		return row{Resumption: entry.Resumption, Note: entry.Note, Fold: entry.Fold}
	}
	view := row{Attempt: a, Run: r, State: r.stateOf(a), Lasted: a.Elapsed(), Log: a.Log(r.Folder)}
	if a.Open() && r.Status.Live() {
		// It counts whole seconds, so that the page changes no more often than that.
		view.Lasted = max(0, a.ElapsedAt(time.Now())).Truncate(time.Second)
	}
	if a.End != nil {
		view.Fields, view.Preview = r.fieldsOf(a.End), r.newPreviewRow(a, request)
		if a.End.Feedback != nil {
			view.Feedback = new(r.Show("", a.End.Feedback.Text))
		}
	}
	return view
}

// Took says how long the attempt has worked, as far as that is known. A question does no work.
func (r row) Took() string {
	switch killed := r.Killed(r.Run.Status); {
	case r.Question != nil:
		return ""
	case killed && r.Lasted < time.Second:
		return "unknown"
	case killed:
		return "over " + words.Clock(r.Lasted)
	case r.Open():
		return words.Clock(r.Lasted)
	}
	return words.Duration(r.Lasted)
}

// Value is the start of the element that an item works on. It is empty if the item's name says that already.
func (r row) Value() string {
	value := event.Value{JSON: r.ItemValue(r.Run.Folder)}
	text, isText := value.Text()
	if !isText {
		text = string(value.JSON)
	} else if key := r.Start.Item.Key; key != nil && *key == text {
		return ""
	}
	return fmt.Sprintf("%.300s", text)
}

// Inherited says that the attempt was made by the run that this one is a fork of.
func (r row) Inherited() bool { return r.Run.model.Inherited(r.Seq) }

// IsOutput says that the attempt's feedback comes from a program, and not from a person or an expression.
func (r row) IsOutput() bool { return r.Log != "" && r.Feedback.More == "" }

// Folded counts the items that a fold stands for, as in "250 done; 3 failed".
func (r row) Folded() string {
	var counts []string
	for _, state := range slices.Sorted(maps.Keys(r.Fold.Counts)) {
		counts = append(counts, fmt.Sprintf("%d %s", r.Fold.Counts[state], state))
	}
	return strings.Join(counts, "; ")
}

// PauseText is empty unless the attempt is in a pause now.
func (r row) PauseText() string {
	if r.Pause == nil || !r.Run.Status.Live() {
		return ""
	}
	return runview.PauseText(r.Pause)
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
