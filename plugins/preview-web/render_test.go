package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/sdk"
	"github.com/flow/flow/sdk/conformance"
)

const (
	head  = `<!doctype html><meta name="viewport" content="width=device-width, initial-scale=1">`
	small = `{"width": 200, "height": 200}`
)

func TestConformance(t *testing.T) {
	requireBrowser(t)
	t.Parallel()
	results := conformance.Test(t, "./flow-plugin-preview-web", conformance.Options{Options: []byte(small)})
	if !slices.Contains(results, conformance.Result{Rule: "served project", Outcome: conformance.Passed}) {
		t.Errorf("URLs were not checked: %v", results)
	}
}

func TestEachDeviceIsItself(t *testing.T) {
	dir := folderOf(t, map[string]string{"index.html": head + `<title>Café</title><style>
		body { margin: 0 }
		@media (width: 1280px) and (resolution: 1x) and (hover: hover) { html { background: red } }
		@media (width: 820px) and (resolution: 2x) and (pointer: coarse) { html { background: lime } }
		@media (width: 390px) and (resolution: 3x) and (hover: none) { html { background: blue } }
		</style><div style="width: 500px; height: 9px"></div>
		<script>if (navigator.userAgent.includes("Mobile")) console.error("a phone")</script>`})
	p := render(t, filepath.Join(dir, "index.html"), "responsive", "")

	p.wantPicture("desktop", 1280, 800, "red")
	p.wantPicture("tablet", 820, 1180, "lime")
	p.wantPicture("phone", 390, 844, "blue")
	p.wantWarnings("Console error on phone: a phone")
	if hero := p.Artifacts[0]; hero.ID != "desktop" || hero.Role != sdk.Hero {
		t.Errorf("the first artifact is %+v", hero)
	}
	if f := p.facts(); f.Title != "Café" || f.Status != 200 || *f.TabletOverflow != 0 || *f.PhoneOverflow < 110 {
		t.Errorf("the facts are %s", p.Facts)
	}
}

func TestAFileLoadsAsFromAServer(t *testing.T) {
	dir := folderOf(t, map[string]string{
		"pages/a #1.html": head + `<link rel="stylesheet" href="/dark.css"><script type="module" src="../app.js"></script>
			<img src="gone.png"><script src="/.env"></script>`,
		"dark.css":   `@media (prefers-color-scheme: dark) { html { background: var(--colour) } }`,
		"app.js":     `document.documentElement.style = "--colour: " + await (await fetch("/colour.txt")).text()`,
		"colour.txt": "lime",
		".env":       `console.error("leaked")`,
	})
	p := render(t, filepath.Join(dir, "pages/a #1.html"), "quick",
		`{"width": 300, "height": 200, "root": "..", "color_scheme": "dark"}`)

	p.wantPicture("desktop", 300, 200, "lime")
	p.wantWarnings("Failed request: /.env: hidden files are not served",
		"Failed request: /pages/gone.png: there is no such file")
	for _, name := range []string{"dark.css", "app.js", "colour.txt", "pages/gone.png"} {
		if !slices.Contains(p.Dependencies, filepath.Join(dir, name)) {
			t.Errorf("%s is not among %q", name, p.Dependencies)
		}
	}
	if p.Volatile {
		t.Error("a page of local files is volatile")
	}
}

func TestTheNetworkMakesAFileVolatile(t *testing.T) {
	server := serve(t, map[string]string{"/paint.js": `postMessage("blue")`})
	dir := folderOf(t, map[string]string{
		"index.html": head + `<script>
			const busy = setInterval(() => fetch("worker.js"), 20) // so that the picture waits for the worker
			new Worker("worker.js").onmessage = e => {
				document.documentElement.style.background = e.data
				clearInterval(busy)
			}</script>`,
		"worker.js": fmt.Sprintf("importScripts(%q)", server+"/paint.js"),
	})
	p := render(t, filepath.Join(dir, "index.html"), "quick", small)
	p.wantPicture("desktop", 200, 200, "blue")
	p.wantWarnings()
	if !p.Volatile {
		t.Error("a page whose worker asked a server is not volatile")
	}
}

func TestProblemsAreWarnings(t *testing.T) {
	t.Parallel() // it mostly waits
	dead := deadServer()
	server := serve(t, map[string]string{"/": head + `<body style="background: red"><img src="` + dead + `/a.png">
		<script src="/broken?token=1"></script><script>
		console.warn("no error"); console.error("%cbad %s", "color: red", "thing", {code: 7}); alert("hello")
		onload = () => { fetch("/hang"); Promise.reject(new Error("late")) }
		missing()</script>`})
	p := render(t, server, "quick", small)

	p.wantPicture("desktop", 200, 200, "red")
	p.wantWarnings(
		"Uncaught exception: /:4: Error: late",
		"Uncaught exception: /:5: ReferenceError: missing is not defined",
		"Failed request: /broken: HTTP 500 Internal Server Error",
		"Failed request: "+dead+"/a.png: net::ERR_CONNECTION_REFUSED",
		"Console error: bad thing {code: 7}",
		"Still loading: /hang",
		`Dismissed a dialog: alert("hello")`,
	)
	if f := p.facts(); f.Exceptions != 2 || f.FailedRequests != 2 || f.ConsoleErrors != 1 {
		t.Errorf("the facts are %s", p.Facts)
	}
}

func TestWarningsAreBounded(t *testing.T) {
	var all problems
	for i := range 1000 {
		all.add(consoleError, fmt.Sprint(i, strings.Repeat(" long\n", 1000)))
	}
	all.add(exception, "last")
	got := warnings(all, []shot{{progress: progress{problems: all}}})
	if len(got) != 10 || got[0] != "Uncaught exception: last" || len(got[1]) > 330 ||
		got[9] != "Console error: and at least 92 more" {
		t.Errorf("the warnings are %q", got)
	}
}

func TestFullPageIsCapped(t *testing.T) {
	dir := folderOf(t, map[string]string{
		"index.html": head + `<body style="margin: 0; height: 9000px">
			<img loading="lazy" src="blue.svg" style="position: absolute; top: 7900px" width="200" height="200">`,
		"blue.svg": `<svg xmlns="http://www.w3.org/2000/svg" style="background: blue"/>`,
	})
	p := render(t, filepath.Join(dir, "index.html"), "quick", `{"width": 200, "height": 200, "full_page": true}`)
	p.wantPicture("desktop", 200, 8000, "blue")
	p.wantWarnings("Cut off: the picture shows only the page's first 8000 pixels")
}

// The second visit would get in with the first one's password or cookie, if anything were kept.
func TestAPasswordServesOneRender(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user+":"+password != "me:p@ss" && len(r.Cookies()) == 0 {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "in", Value: "yes", MaxAge: 3600})
		_, _ = w.Write([]byte(head + `<body style="background: lime"><script>fetch("more")</script>`))
	}))
	defer server.Close()
	p := render(t, strings.Replace(server.URL, "//", "//me:p%40ss@", 1), "quick", small)
	p.wantPicture("desktop", 200, 200, "lime")
	p.wantWarnings()

	_, err := try(t, strings.Replace(server.URL, "//", "//me:wrong@", 1), "quick", small)
	if err == nil || !strings.Contains(err.Error(), "wants a password") {
		t.Errorf("a wrong password gave %v", err)
	}
}

func TestNoPageIsAnError(t *testing.T) {
	t.Parallel() // it mostly waits
	server := serve(t, map[string]string{
		"/waits":   head + `<img src="/hang">`,
		"/spins":   head + `<script>for (;;) {}</script>`,
		"/freezes": head + `<script>onload = () => setTimeout(() => { for (;;) {} }, 50)</script>`,
	})
	const soon = `{"load_timeout_ms": 700}`
	for _, c := range []struct{ project, options, want string }{
		{deadServer(), "", "(net::ERR_CONNECTION_REFUSED); start it"},
		{server + "/absent", "", "/absent: HTTP 404 Not Found; check the address"},
		{server + "/broken", "", "HTTP 500 Internal Server Error; see the server's log"},
		{server + "/hang", `{"load_timeout_ms": 100}`, "the server has not answered"},
		// On a slow machine these may time out at an earlier step, so only the remedy is certain.
		{server + "/waits", soon, "raise the option load_timeout_ms"},
		{server + "/spins", soon, "raise the option load_timeout_ms"},
		{server + "/freezes", soon, "raise the option load_timeout_ms"},
		{server, `{"width": 1.5}`, "width must be a whole number from 200 to 3840"},
		{server, `{"root": ".."}`, "root is for files"},
		{"ftp://localhost/", "", "give a URL like"},
	} {
		if _, err := try(t, c.project, "quick", c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %v, want %q", c.project, err, c.want)
		}
	}
}

func TestADeadBrowserIsReplaced(t *testing.T) {
	requireBrowser(t)
	if health, err := shared.Check(t.Context(), sdk.Settings{}); health.Status != sdk.Ready {
		t.Fatal(health, err)
	}
	old := shared.browser
	if err := old.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	<-old.Closed()
	server := serve(t, map[string]string{"/": head + `<body style="background: red">`})
	render(t, server, "quick", small).wantPicture("desktop", 200, 200, "red")
	if _, err := os.Stat(old.dir); err == nil {
		t.Errorf("its profile is still in %s", old.dir)
	}
}
