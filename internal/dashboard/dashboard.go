package dashboard

import (
	"errors"
	"io/fs"
	"net/http"

	"github.com/flow/flow/host"
)

// A Dashboard shows every run in one place, and acts on them.
type Dashboard struct {
	*keys
	config  Config
	history host.History
	index   *host.Index
	recent  recentRuns
	handler http.Handler

	answers answers
}

// Config says what a dashboard works with.
type Config struct {
	// RunsDir is as in [host.Options].
	RunsDir string
	// Executable is the flow program, which calls [Act] when it is started with [ActCommand].
	Executable string
	// Notify is the notify command of the runs that are continued here, or empty.
	Notify string
}

// NewDashboard returns a handler with a new token, which [Dashboard.Link] gives out.
func NewDashboard(config Config) (*Dashboard, error) {
	history, err := host.OpenHistory(config.RunsDir)
	if err != nil {
		return nil, err
	}
	d := &Dashboard{keys: newKeys("flow ui"), config: config, history: history, index: history.Index()}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", page(d.listPage))
	for _, end := range []string{"", "/{$}"} {
		mux.Handle("GET /board"+end, page(d.boardPage))
		mux.Handle("GET /runs/{id}"+end, d.ofRun(runPage))
	}
	mux.Handle("GET /runs/{id}/changes", d.ofRun(changesPage))
	mux.Handle("GET /runs/{id}/changes/{file}", d.ofRun(fileLines))
	mux.Handle("GET /runs/{id}/fork", d.ofRun(forkPage))
	mux.Handle("GET /runs/{id}/calls/{number}", d.ofRun(d.callPage))
	mux.Handle("GET /runs/{id}/previews/{seq}", d.ofRun(previewPage))
	mux.Handle("GET /runs/{id}/calls/{number}/looks/{look}", d.ofRun(lookPage))
	mux.Handle("GET /runs/{id}/files/{path...}", d.ofRun(filePage))
	mux.HandleFunc("GET /runs/{id}/raw/{path...}", d.serveRaw)
	mux.HandleFunc("POST /runs/{id}/{verb}", d.serveAction)
	mux.Handle("GET /", page(func(*http.Request) ([]byte, error) { return nil, notFoundError("There is no such page.") }))
	d.handler = d.admit(mux)
	return d, nil
}

func (d *Dashboard) ServeHTTP(w http.ResponseWriter, r *http.Request) { d.handler.ServeHTTP(w, r) }

// A page renders one view.
type page func(*http.Request) ([]byte, error)

type notFoundError string

func (e notFoundError) Error() string { return string(e) }

func (p page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	content, err := p(r)
	_, missing := errors.AsType[notFoundError](err)
	switch {
	case err == nil:
		dashboardKit().send(w, r, http.StatusOK, content)
	case missing || errors.Is(err, host.ErrNoRun) || errors.Is(err, fs.ErrNotExist):
		sendProblem(w, r, problem{http.StatusNotFound, "Not found", err.Error()})
	default:
		sendProblem(w, r, problem{http.StatusInternalServerError, "This cannot be shown", err.Error()})
	}
}

type problem struct {
	Status      int
	Title, Text string
}

// Locked says that the reader is not signed in, and so must be shown no link, which would give [home] away.
func (p problem) Locked() bool { return p.Status == http.StatusUnauthorized }

// sendProblem answers a person with a page, and a script with the text alone.
func sendProblem(w http.ResponseWriter, r *http.Request, p problem) {
	content, err := render(dashboardKit(), "problem", p.Title, p)
	if err != nil || r.Header.Get("Sec-Fetch-Mode") != "navigate" {
		http.Error(w, p.Text, p.Status)
		return
	}
	dashboardKit().send(w, r, p.Status, content)
}

// ofRun gives a page the run that its path names, as it stands now.
func (d *Dashboard) ofRun(view func(*run, *http.Request) ([]byte, error)) page {
	return func(r *http.Request) (content []byte, err error) {
		err = d.recent.with(d.history, r.PathValue("id"), func(run *run) (err error) {
			content, err = view(run, r)
			return err
		})
		return content, err
	}
}
