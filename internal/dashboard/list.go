package dashboard

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

// A filter picks runs. An empty field picks all.
type filter struct {
	Status                  event.Status
	Workflow, Project, Text string
}

// terms returns the words of the search, in lower case. Words in double quotes are one term.
func (f filter) terms() (terms []string) {
	for i, part := range strings.Split(strings.ToLower(f.Text), `"`) {
		if i%2 == 1 {
			terms = append(terms, part)
		} else {
			terms = append(terms, strings.Fields(part)...)
		}
	}
	return terms
}

// picks says whether a run fits the filter, and has all the terms somewhere.
func (f filter) picks(run card, terms []string) bool {
	if f.Workflow != "" && f.Workflow != run.Workflow || f.Project != "" && f.Project != run.StartDir {
		return false
	}
	if len(terms) == 0 {
		return true
	}
	texts := []string{run.ID, run.Workflow, run.Subject, run.StartDir, run.Stage, run.Error, string(run.State())}
	for name, text := range run.Labels {
		texts = append(texts, name+"="+text)
	}
	whole := strings.ToLower(strings.Join(texts, "\n"))
	return !slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(whole, term) })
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
	Needy               []card // that need a person, whatever the filter
}

// title counts the runs that wait, for a tab that is not in front.
func (o overview) title(page string) string {
	waiting := 0
	for _, c := range o.Needy {
		if c.Status == event.Waiting {
			waiting++
		}
	}
	if waiting == 0 {
		return page
	}
	return "(" + strconv.Itoa(waiting) + ") " + page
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
	}
	o.Workflows, o.Projects = slices.Sorted(maps.Keys(workflows)), slices.Sorted(maps.Keys(projects))
	names, terms := projectNames(o.Projects), o.terms()
	for i := range runs {
		c := card{&runs[i], names[runs[i].StartDir]}
		if o.picks(c, terms) {
			o.Cards = append(o.Cards, c)
		}
		if c.needsPerson() {
			o.Needy = append(o.Needy, c)
		}
	}
	slices.SortStableFunc(o.Needy, moreUrgent)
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
		counts[c.State()]++
	}
	var tallies []tally
	for _, status := range append([]event.Status{""}, byUrgency...) {
		t := tally{o.filter, counts[status]}
		if t.Status = status; t.Count > 0 || status == "" || status == o.Status {
			tallies = append(tallies, t)
		}
	}
	o.Cards = slices.DeleteFunc(o.Cards, func(c card) bool { return c.State() != cmp.Or(o.Status, c.State()) })
	slices.SortStableFunc(o.Cards, needyFirst)
	shown := newWindow(int64(len(o.Cards)), pageSize, from(r, 0))
	o.Cards = o.Cards[shown.From:shown.To]

	return render(dashboardKit(), "runs", o.title("Runs"), struct {
		overview
		Tallies []tally
		Window  window
	}{o, tallies, shown})
}
