package web

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/plugins/preview-web/internal/devtools"
	"github.com/flow/flow/sdk"
)

func extensions() []string { return []string{".html", ".htm"} }

func schemes() []string { return []string{"http", "https"} }

// A site is a project as the browser reaches it, for one render. It answers or passes on each request.
type site struct {
	page   *url.URL      // without credentials
	user   *url.Userinfo // those of a URL, if it has any
	folder *folder       // nil for a URL

	confined bool // the page may reach only hosts
	hosts    sdk.Hosts

	mu       sync.Mutex
	files    map[string]bool  // that were asked for
	refusals map[string]error // by name
	volatile bool             // something was asked of the network
}

func openSite(job sdk.Job, root string) (*site, error) {
	project := job.Project
	s := &site{files: map[string]bool{}, refusals: map[string]error{}, confined: job.Confined, hosts: job.Hosts}
	var err error
	if sdk.Scheme(project) == "" {
		s.folder, s.page, err = openFolder(project, root)
		return s, err
	}
	s.page, err = url.Parse(project)
	switch {
	case err != nil || !slices.Contains(schemes(), s.page.Scheme) || s.page.Host == "":
		return nil, errors.New("give a URL like http://localhost:3000/ or https://example.com/")
	case root != "":
		return nil, errors.New("the option root is for files; leave it out for a URL")
	}
	// A page that has credentials in its own URL may not fetch a relative one, so they wait for a challenge.
	s.user, s.page.User = s.page.User, nil
	return s, nil
}

// serve takes over a browser's requests.
func (s *site) serve(browser devtools.Session) {
	devtools.RequestPaused.Handle(browser, func(e devtools.RequestEvent) {
		u, err := url.Parse(e.Request.URL)
		if err == nil && s.folder != nil && u.Host == fileHost {
			devtools.FulfillRequest.Post(browser, s.answer(e.RequestRef, u))
			return
		}
		if s.noteNetwork(); s.confined && (err != nil || !s.hosts.Include(u)) {
			devtools.FulfillRequest.Post(browser, s.refuse(e))
			return
		}
		devtools.ContinueRequest.Post(browser, e.RequestRef)
	})
	tried := map[devtools.RequestRef]bool{} // a wrong password is challenged again, without end
	devtools.AuthRequired.Handle(browser, func(e devtools.Challenge) {
		answer := devtools.Credentials{Response: "CancelAuth"}
		if s.user != nil && e.From.Source != "Proxy" && e.From.Origin == s.origin() && !tried[e.RequestRef] {
			answer.Response, answer.Username = "ProvideCredentials", s.user.Username()
			answer.Password, _ = s.user.Password()
		}
		tried[e.RequestRef] = true
		devtools.ContinueWithAuth.Post(browser, devtools.Authentication{RequestRef: e.RequestRef, Answer: answer})
	})
}

func (s *site) answer(request devtools.RequestRef, u *url.URL) devtools.Fulfillment {
	path := s.folder.locate(u.Path)
	content, err := s.folder.read(path)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !errors.Is(err, errHidden) {
		s.files[path] = true
	}
	if err != nil {
		s.refusals[s.name(u.String())] = err
		return devtools.Fulfillment{RequestRef: request, Status: statusOf(err), Body: []byte("\n")}
	}
	return devtools.Fulfillment{
		RequestRef: request, Status: statusOf(nil), Body: content,
		Headers: []devtools.Pair{{Name: "Content-Type", Value: mediaType(path, content)}},
	}
}

var errConfined = errors.New("a preview that an agent asks for does not load from this host, though a visitor can")

func (s *site) refuse(e devtools.RequestEvent) devtools.Fulfillment {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals[s.name(e.Request.URL)] = errConfined
	return devtools.Fulfillment{RequestRef: e.RequestRef, Status: statusOf(errConfined), Body: []byte("\n")}
}

// proxy stops the connections of a confined page that are no requests, such as its WebSockets.
// They go to a port on which nothing can listen.
func (s *site) proxy() devtools.Proxy {
	if !s.confined {
		return devtools.Proxy{}
	}
	// The first rule takes away the exception that the browser makes for this machine.
	return devtools.Proxy{Server: "127.0.0.1:0", Bypass: strings.Join(append([]string{"<-loopback>"}, s.hosts...), ";")}
}

func (s *site) noteNetwork() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.volatile = true
}

func (s *site) usedNetwork() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.volatile
}

func (s *site) dependencies() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.files))
}

// explain says why a request got an error status.
func (s *site) explain(address string, status int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refusals[s.name(address)]; err != nil {
		return err.Error()
	}
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
}

// origin is the page's, as the browser writes it.
func (s *site) origin() string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[s.page.Scheme]
	return s.page.Scheme + "://" + strings.TrimSuffix(strings.ToLower(s.page.Host), defaultPort)
}

// name shortens a URL for a person. It leaves out the query, where credentials may be, and the
// site's own origin, so that a problem reads the same when a server has moved to another port.
func (s *site) name(address string) string {
	u, err := url.Parse(address)
	switch {
	case err != nil:
		return "a malformed URL"
	case u.Host == "":
		return "a " + u.Scheme + ": URL"
	}
	return s.relative(u.Scheme + "://" + u.Host + u.EscapedPath())
}

// relative takes the site's own origin out of the URLs in a text.
func (s *site) relative(text string) string { return strings.ReplaceAll(text, s.origin()+"/", "/") }
