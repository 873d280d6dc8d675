package dashboard

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
)

// byUrgency has those that need a person first.
var byUrgency = []event.Status{event.Waiting, event.Crashed, event.Failed, event.Paused, event.Running, event.Succeeded}

// A card is a run among others.
type card struct{ *event.Summary }

func (c card) Project() string { return filepath.Base(c.StartDir) }

// Progress has the state of each step.
func (c card) Progress() (steps []step) {
	state := "done"
	for _, name := range c.Steps {
		if steps = append(steps, step{name, state}); name == c.Step && c.Status != event.Succeeded {
			steps[len(steps)-1].State, state = string(c.Status), "ahead"
		}
	}
	return steps
}

type step struct{ Name, State string }

// Reason is the first line of the error, or why the run is paused.
func (c card) Reason() string {
	const longest = 200
	line, _, _ := strings.Cut(cmp.Or(c.Error, c.Standing().Reason), "\n")
	return strings.ToValidUTF8(line[:min(len(line), longest)], "")
}

// Standing gives the status in words, and names the allowed failures.
func (c card) Standing() runview.Standing { return runview.StandingOf(*c.Summary) }

// A filter picks runs. An empty field picks all.
type filter struct {
	Status                  event.Status
	Workflow, Project, Text string
}

func (f filter) picks(run *event.Summary) bool {
	if f.Workflow != "" && f.Workflow != run.Workflow || f.Project != "" && f.Project != run.StartDir {
		return false
	}
	if f.Text == "" {
		return true
	}
	texts := []string{run.ID, run.Workflow, run.Subject, run.StartDir, run.Stage, run.Error}
	for name, text := range run.Labels {
		texts = append(texts, name+"="+text)
	}
	return strings.Contains(strings.ToLower(strings.Join(texts, "\n")), strings.ToLower(f.Text))
}

// URL is that of the list with this filter, from a position.
func (f filter) URL(start int64) string {
	query := url.Values{
		"status": {string(f.Status)}, "workflow": {f.Workflow}, "project": {f.Project}, "q": {f.Text},
		"from": {strings.TrimPrefix(strconv.FormatInt(start, 10), "0")},
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return (&url.URL{Path: home() + "/", RawQuery: query.Encode()}).String()
}

// An overview is what the list and the board both start from.
type overview struct {
	filter
	Workflows, Projects []string // of all runs
	Damaged             []*host.UnreadableError
	Cards               []card // that the filter picks, whatever their status
}

func (d *Dashboard) overview(r *http.Request) (o overview, err error) {
	query := r.URL.Query()
	o.filter = filter{
		event.Status(query.Get("status")), query.Get("workflow"), query.Get("project"), strings.TrimSpace(query.Get("q")),
	}
	runs, damaged, err := d.index.List()
	workflows, projects := map[string]bool{}, map[string]bool{}
	for i := range runs {
		workflows[runs[i].Workflow], projects[runs[i].StartDir] = true, true
		if o.picks(&runs[i]) {
			o.Cards = append(o.Cards, card{&runs[i]})
		}
	}
	o.Workflows, o.Projects = slices.Sorted(maps.Keys(workflows)), slices.Sorted(maps.Keys(projects))
	o.Damaged = damaged
	return o, err
}

// A tally counts the runs of one status, or of all.
type tally struct {
	filter
	Count int
}

func (d *Dashboard) listPage(r *http.Request) ([]byte, error) {
	const pageSize = 100
	o, err := d.overview(r)
	if err != nil {
		return nil, err
	}
	counts := map[event.Status]int{"": len(o.Cards)}
	for _, c := range o.Cards {
		counts[c.Status]++
	}
	var tallies []tally
	for _, status := range append([]event.Status{""}, byUrgency...) {
		t := tally{o.filter, counts[status]}
		if t.Status = status; t.Count > 0 || status == "" || status == o.Status {
			tallies = append(tallies, t)
		}
	}
	o.Cards = slices.DeleteFunc(o.Cards, func(c card) bool { return c.Status != cmp.Or(o.Status, c.Status) })
	shown := newWindow(int64(len(o.Cards)), pageSize, from(r, 0))
	o.Cards = o.Cards[shown.From:shown.To]

	title := "Runs"
	if waiting := counts[event.Waiting]; waiting > 0 {
		title = "(" + strconv.Itoa(waiting) + ") Runs"
	}
	return render(dashboardKit(), "runs", title, struct {
		overview
		Tallies []tally
		Window  window
	}{o, tallies, shown})
}
