package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flow/flow/plugins/preview-web/internal/devtools"
)

// A watcher follows a page's events: how far it has loaded, and what has gone wrong.
type watcher struct {
	site      *site
	mainFrame string

	mu       sync.Mutex
	requests map[devtools.RequestRef]*request // those that have not ended
	document request                          // the main frame's latest
	loaded   bool
	active   time.Time // when a request last began or ended
	problems problems
}

type request struct {
	url, kind string
	main      bool   // it is for the page itself
	status    int    // zero until it is answered
	failure   string // the browser's name for a network error
	awaited   bool   // the picture should wait for it
}

func watch(page devtools.Session, mainFrame string, s *site) *watcher {
	w := &watcher{site: s, mainFrame: mainFrame, requests: map[devtools.RequestRef]*request{}}
	devtools.RequestWillBeSent.Handle(page, locked(w, w.requested))
	devtools.ResponseReceived.Handle(page, locked(w, w.answered))
	devtools.LoadingFinished.Handle(page, locked(w, w.ended))
	devtools.LoadingFailed.Handle(page, locked(w, w.failed))
	devtools.FrameStoppedLoading.Handle(page, locked(w, w.stopped))
	devtools.ConsoleCalled.Handle(page, locked(w, w.printed))
	devtools.ExceptionThrown.Handle(page, locked(w, w.threw))
	devtools.LogEntryAdded.Handle(page, locked(w, w.logged))
	devtools.WebSocketCreated.Handle(page, func(devtools.None) { s.noteNetwork() })
	devtools.DialogOpening.Handle(page, locked(w, func(e devtools.Dialog) {
		w.note(dialog, fmt.Sprintf("%s(%q)", e.Type, e.Message))
		devtools.HandleDialog.Post(page, devtools.DialogAnswer{Accept: e.Type == "beforeunload"})
	}))
	return w
}

func locked[E any](w *watcher, handle func(E)) func(E) {
	return func(e E) {
		w.mu.Lock()
		defer w.mu.Unlock()
		handle(e)
	}
}

func (w *watcher) note(k kind, text string) { w.problems.add(k, w.site.relative(text)) }

func (w *watcher) requested(e devtools.RequestEvent) {
	if e.Type == "Other" && strings.HasSuffix(e.Request.URL, "/favicon.ico") {
		return // the browser's own idea
	}
	r := &request{
		url: e.Request.URL, kind: e.Type, main: e.Type == "Document" && e.FrameID == w.mainFrame,
		// How a worker's script ends is told only to the worker.
		awaited: e.LoaderID != "" && e.Type != "Ping",
	}
	if r.main {
		w.document, w.loaded = *r, false
		clear(w.requests) // those of a page that has been left may never be heard of again
	}
	w.requests[e.RequestRef], w.active = r, time.Now()
}

func (w *watcher) answered(e devtools.ResponseEvent) {
	r := w.requests[e.RequestRef]
	if r == nil {
		return
	}
	r.status, w.active = e.Response.Status, time.Now()
	// Any other kind may be a stream that is meant to stay open.
	r.awaited = r.awaited && slices.Contains([]string{"Stylesheet", "Script", "Image", "Font"}, r.kind)
	if r.main {
		w.document = *r
	} else if r.status >= http.StatusBadRequest {
		w.note(failedRequest, w.site.name(r.url)+": "+w.site.explain(r.url, r.status))
	}
}

func (w *watcher) failed(e devtools.Failure) {
	switch r := w.requests[e.RequestRef]; {
	case r == nil || e.Canceled || r.status >= http.StatusBadRequest:
	case r.main:
		w.document.failure = e.ErrorText
	default:
		w.note(failedRequest, w.site.name(r.url)+": "+cmp.Or(e.ErrorText, "blocked by "+e.BlockedReason))
	}
	w.ended(e.RequestRef)
}

func (w *watcher) ended(ref devtools.RequestRef) {
	delete(w.requests, ref)
	w.active = time.Now()
}

func (w *watcher) stopped(e devtools.Frame) {
	if e.FrameID == w.mainFrame && w.document.url != "" {
		w.loaded, w.active = true, time.Now()
	}
}

func (w *watcher) printed(e devtools.ConsoleCall) {
	if e.Type == "error" || e.Type == "assert" {
		w.note(consoleError, consoleText(e.Args))
	}
}

func (w *watcher) threw(e devtools.Thrown) {
	text := cmp.Or(describe(e.Details.Value), e.Details.Text)
	if e.Details.URL != "" {
		text = fmt.Sprintf("%s:%d: %s", w.site.name(e.Details.URL), e.Details.Line+1, text)
	}
	w.note(exception, text)
}

func (w *watcher) logged(e devtools.Logged) {
	// A failed request is noted already, with its URL.
	if e.Entry.Level == "error" && !strings.HasPrefix(e.Entry.Text, "Failed to load resource") {
		w.note(consoleError, e.Entry.Text)
	}
}

// progress is how a page stands.
type progress struct {
	document request
	loaded   bool
	awaited  []string // the names of the requests that the picture waits for
	quietFor time.Duration
	problems problems
}

func (w *watcher) progress() progress {
	w.mu.Lock()
	defer w.mu.Unlock()
	awaited := map[string]bool{}
	for _, r := range w.requests {
		if r.awaited {
			awaited[w.site.name(r.url)] = true
		}
	}
	return progress{
		document: w.document, loaded: w.loaded, awaited: slices.Sorted(maps.Keys(awaited)),
		quietFor: time.Since(w.active), problems: slices.Clone(w.problems),
	}
}
