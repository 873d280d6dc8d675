package dashboard

import (
	"bytes"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/dashboard/internal/diff"
	"github.com/flow/flow/internal/runview"
)

const (
	filesPerPage = 1000
	linesAtOnce  = 400  // of one file
	linesOnPage  = 1200 // the rest are fetched as the reader comes near them
)

// A scope says which of a run's changes are meant.
type scope host.DiffOptions

func scopeOf(request *http.Request) scope {
	return scope{Stage: request.URL.Query().Get("stage"), Visit: int(number(request, "visit", 0))}
}

func (s scope) query() url.Values {
	if s.Stage == "" {
		return url.Values{}
	}
	return url.Values{"stage": {s.Stage}, "visit": {strconv.Itoa(s.Visit)}}
}

// ChangesURL is that of the changes of one visit to a stage, of all its visits for 0, or of the whole run for no stage.
func (r *run) ChangesURL(stage string, visit int) string {
	return (&url.URL{Path: r.URL() + "/changes", RawQuery: scope{stage, visit}.query().Encode()}).String()
}

// A comparison is what Git has said of a scope. It is kept, since a page asks again several times a second.
type comparison struct {
	scope
	host.Diff
	Err            error
	Files          []changedFile // the protected ones first
	Added, Removed int

	of     *event.Launch // with seq and status, the state of the run that it is about
	seq    int64
	status event.Status
	stale  time.Time               // for a run whose files can change without an event
	pages  map[int64]template.HTML // by their first file
}

type changedFile struct {
	*diff.File
	Protected bool
}

func (r *run) compare(s scope) *comparison {
	const kept = 3
	if i := slices.IndexFunc(r.comparisons, func(c *comparison) bool { return c.scope == s }); i >= 0 {
		if c := r.comparisons[i]; c.holdsFor(r) {
			return c
		}
		r.comparisons = slices.Delete(r.comparisons, i, i+1)
	}
	c := &comparison{scope: s, of: r.model.Launch, seq: r.model.Seq, status: r.Status, pages: map[int64]template.HTML{}}
	var patch diff.Patch
	began := time.Now()
	c.Diff, c.Err = r.follower.History.Diff(r.id, host.DiffOptions(s), &patch)
	c.stale = time.Now().Add(max(2*time.Second, 10*time.Since(began)))
	protected := map[string]bool{}
	for _, path := range c.Protected {
		protected[path] = true
	}
	for _, first := range []bool{true, false} {
		for _, file := range patch.Files {
			if isProtected := protected[file.Path] || protected[file.OldPath]; isProtected == first {
				c.Files = append(c.Files, changedFile{file, isProtected})
				c.Added, c.Removed = c.Added+file.Added, c.Removed+file.Removed
			}
		}
	}
	r.comparisons = append(slices.Delete(r.comparisons, 0, max(0, len(r.comparisons)+1-kept)), c)
	return c
}

func (c *comparison) holdsFor(r *run) bool {
	switch {
	case c.of != r.model.Launch || c.status != r.Status:
		return false
	case r.Status.Live():
		return time.Now().Before(c.stale)
	}
	return c.seq == r.model.Seq && (c.Err == nil || time.Now().Before(c.stale))
}

// A review is a comparison on a page.
type review struct {
	*comparison
	Run      *run
	Window   window
	HTML     template.HTML
	Scopes   []scopeLink
	Warnings []runview.Note
}

type scopeLink struct {
	scope
	Current  bool
	Numbered bool // the stage has had several visits
}

// PageURL is that of the review's page that starts at a file.
func (v review) PageURL(start int64) string {
	query := v.query()
	query.Set("from", strconv.FormatInt(start, 10))
	return v.Run.URL() + "/changes?" + query.Encode()
}

func (r *run) newReview(s scope, start int64) (*review, error) {
	const mostWarnings = 5
	v := &review{comparison: r.compare(s), Run: r, Scopes: r.scopes(s)}
	v.Warnings = r.model.Warnings[max(0, len(r.model.Warnings)-mostWarnings):]
	v.Window = newWindow(int64(len(v.Files)), filesPerPage, start)
	if v.HTML = v.pages[v.Window.From]; v.HTML != "" || len(v.Files) == 0 {
		return v, nil
	}
	var parts []filePart
	room := linesOnPage
	for _, file := range v.Files[v.Window.From:v.Window.To] {
		shown := min(file.Len(), linesAtOnce)
		if shown > room || file.Kind == "deleted" {
			shown = 0
		}
		parts, room = append(parts, r.newFilePart(s, file, 0, shown)), room-shown
	}
	var html bytes.Buffer
	err := templates().ExecuteTemplate(&html, "changed-files", parts)
	v.HTML = template.HTML(html.String())
	v.pages[v.Window.From] = v.HTML
	return v, err
}

// scopes returns the whole run and the latest visits that have changed files, unless those are one and the same.
func (r *run) scopes(current scope) []scopeLink {
	const most = 12
	var links []scopeLink
	for _, a := range slices.Backward(r.model.Writers) {
		s := scope{a.Visit.Path, a.Start.Visit}
		if len(links) < most && !slices.ContainsFunc(links, func(l scopeLink) bool { return l.scope == s }) {
			hasLater := slices.ContainsFunc(links, func(l scopeLink) bool { return l.Stage == s.Stage })
			links = append(links, scopeLink{s, s == current, hasLater || s.Visit > 1})
		}
	}
	if current == (scope{}) && len(links) < 2 {
		return nil
	}
	links = append(links, scopeLink{Current: current == scope{}})
	slices.Reverse(links)
	return links
}

// A filePart is some lines of a changed file.
type filePart struct {
	changedFile
	Lines   []diff.Line
	Left    int    // how many lines come after these
	RestURL string // of the next of those
}

func (r *run) newFilePart(s scope, file changedFile, from, count int) filePart {
	from = min(from, file.Len())
	to := min(from+count, file.Len())
	query := s.query()
	query.Set("from", strconv.Itoa(to))
	return filePart{file, file.Lines(from, to), file.Len() - to, r.URL() + "/changes/" + file.ID + "?" + query.Encode()}
}

func changesPage(r *run, request *http.Request) ([]byte, error) {
	review, err := r.newReview(scopeOf(request), number(request, "from", 0))
	if err != nil {
		return nil, err
	}
	return render(dashboardKit(), "changes", "Changes of "+r.Workflow, runView{
		run: r, Card: card{Summary: &r.Summary}, Question: r.newQuestion(), Review: review,
	})
}

// fileLines answers a page's script with the next lines of a file.
func fileLines(r *run, request *http.Request) ([]byte, error) {
	s := scopeOf(request)
	for _, file := range r.compare(s).Files {
		if file.ID == request.PathValue("file") {
			var html bytes.Buffer
			part := r.newFilePart(s, file, int(number(request, "from", 0)), linesAtOnce)
			err := templates().ExecuteTemplate(&html, "lines", part)
			return html.Bytes(), err
		}
	}
	return nil, notFoundError("The file has changed again since the page was made.")
}
