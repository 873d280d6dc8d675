package dashboard_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/flowtest"
	"github.com/flow/flow/internal/testing/standin"
)

// open goes to a page of a dashboard by way of its token, which must then leave the address bar.
func (b tab) open(d server, path string) {
	b.t.Helper()
	b.visit(d.url + path + "?token=" + d.token)
	b.awaitPage(path)
}

// awaitPage waits for a page under the dashboard's secret path, with no query and no fragment.
func (b tab) awaitPage(path string) {
	b.t.Helper()
	b.await(`location.href.replace(/^.*?\/~\w{16}\//, "/")`, path)
}

// awaitIn waits until the first element that fits a selector has some texts.
func (b tab) awaitIn(selector string, texts ...string) {
	b.t.Helper()
	const script = `(text => %s.every(part => text.includes(part)) || text)(document.querySelector(%q)?.textContent ?? "")`
	b.await(fmt.Sprintf(script, encode(b.t, texts), selector), "true")
}

// awaitAll waits for an expression's values over each element e that fits a selector.
func (b tab) awaitAll(selector, expression, want string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => %s)`, selector, expression), want)
}

// awaitUpdate has the page take itself in again, although nothing has changed.
func (b tab) awaitUpdate() {
	b.t.Helper()
	b.eval(`window.fetch = (real => (url, options) => real(url, options.method ? options : {}))(fetch)`)
	b.eval(`document.querySelector("h1").title = "stale"`)
	b.await(`document.querySelector("h1").title`, "")
}

// press clicks the first button or link that has a text, once its form takes clicks.
func (b tab) press(text string) {
	b.t.Helper()
	control := fmt.Sprintf(`[...document.querySelectorAll("button, a")].find(e => e.textContent.includes(%q))`, text)
	b.await(`document.readyState === "complete" && `+control+`?.closest("[aria-busy]") === null`, "true")
	b.eval(control + ".click()")
}

func (b tab) keys(selector, keys string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`document.querySelector(%q).focus()`, selector))
	check(b.t, chromedp.Do(b.ctx, chromedp.KeyEvent(keys)))
}

func testGateAndPreview(t *testing.T, b tab) {
	const feedback = "Too red; try blue."
	model := standin.Start(
		standin.Reply{Shell: "printf ff0000 > wall.swatch"},
		standin.Reply{Text: "It is **red** now."},
		standin.Reply{Match: feedback, Shell: "printf 0000ff > wall.swatch; wc -c wall.swatch"},
		standin.Reply{Text: "It is **blue** now."},
	)
	defer model.Close()
	m := newMachine(t)
	m.env = agenttest.Env(t, "claude", model.URL)
	b.open(m.dashboard(), "/")
	b.awaitText("No runs yet")

	id, _ := m.spawn(`workflow "paint" {
  result = { colour = stage.look.facts.colour }
  step "Paint" { stages = ["painter", "look"] }
  step "Review" { stages = ["person"] }
}
agent "painter" {
  runtime = "claude"
  access  = "write"
  prompt  = "Paint the wall."
}
preview "look" {
  producer = "swatch"
  project  = "wall.swatch"
  options { size = 10 + self.visit }
}
gate "person" {
  ask     = "Is coat ${self.visit} good?"
  back_to = "painter"
  max     = 2
}`)
	b.awaitIn("#run-"+id, "paint", "waiting", "Review", "$0.0")
	b.press("paint")
	b.awaitIn(".standing", "Is coat 1 good?")
	b.awaitWidths(".visit:nth-child(2) .viewer", "11")
	b.awaitAll(".graph [data-status]", "e.dataset.status", "done,done,waiting")
	b.awaitAll(".graph .taken.correction", "e.tagName", "")

	b.press("Reject")
	b.awaitIn("output", "say what should change")
	b.awaitUpdate()
	b.awaitIn("output", "say what should change")
	b.keys("textarea", feedback)
	b.press("Reject")
	b.awaitIn(".standing", "Is coat 2 good?")
	if requests := model.Requests(); len(requests) != 4 || !strings.Contains(requests[2].Text, feedback) {
		t.Errorf("the feedback is not in the third of the model's %d requests", len(requests))
	}
	b.awaitIn(".correction", "1 of 2", feedback)
	b.await(`document.querySelectorAll(".graph .taken.correction").length`, "1")
	b.awaitAll("textarea", "e.value", "")

	const latest = ".visit:nth-child(5) .viewer"
	b.awaitWidths(latest+" .compare", "12,11")
	b.keys(".wipe", kb.ArrowLeft)
	b.awaitAll(".compare", `e.style.getPropertyValue("--wipe")`, "49%")
	b.keys("textarea", "Half a tho")
	b.keys(".scrubber input", kb.ArrowLeft)
	b.awaitWidths(latest, "11")
	b.await("document.activeElement.type", "range")
	b.awaitIn(".scrubber", "Frame 1 of 2, not the latest")
	b.keys(".scrubber input", kb.ArrowRight)
	b.awaitWidths(latest, "12,11")
	b.awaitAll("textarea", "e.value", "Half a tho")

	b.press("Approve")
	b.awaitIn("#result", "0000ff")
	b.awaitAll(".graph [data-status]", "e.dataset.status", "done,done,done,done")
	page := b.eval("location.href")
	b.press("All pictures")
	b.awaitWidths("#hero", "11")

	b.visit(page + "/calls/2")
	call, err := m.history.Call(id, 2)
	check(t, err)
	b.awaitIn("#request", feedback)
	b.awaitIn("#activity", "Bash", "printf 0000ff", "6 wall.swatch")
	b.awaitIn("#answer strong", "blue")
	b.awaitIn(".masthead", "2000 tokens in", "200 out", fmt.Sprintf("$%.2f", *call.CostUSD))
}

func testBoard(t *testing.T, b tab) {
	workflow := `workflow "ship" {
  step "Build" { stages = ["build"] }
  step "Review" { stages = ["person", "slow"] }
}
` + held("build") + `gate "person" { ask = "Ship it?" }
` + held("slow")
	m := newMachine(t)
	d := m.dashboard()
	b.open(d, "/board")
	const cards = `[...e.querySelectorAll(".ticket")].map(card => card.id + " " + card.dataset.status).join(" ")`
	m.start("older", workflow, host.Options{})
	b.awaitAll(".column", cards, "run-older running,,")
	m.release("build")
	m.run("newer", workflow, event.Waiting)
	d.post("/runs/newer/approve", "question=5").expect(t, http.StatusOK)
	b.awaitAll(".column", cards, ",run-older waiting run-newer running,")
	m.release("slow")
	b.awaitAll(".column", cards, ",run-older waiting,run-newer succeeded")

	b.press("Runs")
	b.awaitAll("#runs tbody tr", "e.id", "run-older,run-newer") // which waits
	b.keys("input[type=search]", "old")
	b.awaitAll("#runs tbody tr", "e.id", "run-older")
	b.await("location.search", "?q=old")
}

func testFollowCrashResumeStop(t *testing.T, b tab) {
	m := newMachine(t)
	d := m.dashboard()
	id, process := m.spawn(`workflow "long" {}
code "lap" {
  on "again" {
    when = self.visit < 30
    to   = "lap"
    max  = 30
  }
}
` + held("first") + held("second") + held("third"))
	m.await(id, event.Running, "first")
	b.open(d, "/runs/"+id)
	b.eval(`(window.panel = document.querySelectorAll(".visit details")[12]).querySelector("summary").click()`)
	b.eval(`panel.scrollIntoView()`)
	const place = `[panel.isConnected, panel.open, scrollY > 0, Math.abs(panel.getBoundingClientRect().top) < 100]`
	const current = ".graph [data-status=running]"
	b.await(place, "true,true,true,true")
	top := b.eval(`Math.round(panel.getBoundingClientRect().top)`)
	b.awaitIn(current, "first")
	m.release("first")
	b.awaitIn(current, "second")
	b.await(place, "true,true,true,true")
	b.await(`Math.round(panel.getBoundingClientRect().top)`, top)

	check(t, process.Kill())
	b.awaitIn("#resume", "Crashed in second")
	b.press("Resume")
	b.awaitIn(current, "second")
	d.interrupt()
	b.awaitText("no longer serving")
	m.release("second")
	m.await(id, event.Running, "third")

	b.open(m.dashboard(), "/runs/"+id)
	b.awaitIn(".resumed", "crashed or was killed")
	b.press("Stop after this stage")
	b.awaitIn("#stop", "It stops before its next stage")
	b.press("Stop now")
	b.awaitIn("#resume", "Stopped at third", "from the dashboard")
}

func testPhoneDarkKeyboard(t *testing.T, b tab) {
	m := newMachine(t)
	long := strings.Repeat("unbroken", 30)
	m.start("narrow", `workflow "narrow" { result = stage.person.feedback }
input "task" { default = "\n  Mend `+long+`\nIn detail." }
code "say" { run = ["echo", input.task] }
gate "person" { ask = input.task }`, host.Options{})
	m.await("narrow", event.Waiting, "person")
	check(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(360, 640)))
	d := m.dashboard()
	for _, path := range []string{"/", "/board", "/runs/narrow"} {
		b.open(d, path)
		b.awaitAll(".subject, .headline", "e.textContent", ("Mend " + long)[:100]+"…")
		b.await("document.documentElement.scrollWidth <= innerWidth", "true")
	}

	const textIsLighter = `(({color, backgroundColor}) => [color, backgroundColor].map(c => +c.match(/\d+/)))` +
		`(getComputedStyle(document.body)).reduce((text, paper) => text > paper)`
	for scheme, want := range map[string]string{"light": "false", "dark": "true"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		check(t, err)
		b.await(textIsLighter, want)
	}

	b.keys("textarea", "By key."+kb.Tab+kb.Enter)
	b.awaitIn("#result", "By key.")
	b.await("document.activeElement.tagName", "H1")
}

func testCookieStaysHome(t *testing.T, b tab) {
	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "cookies [%s] referrer [%s]", r.Header.Get("Cookie"), r.Referer())
	}))
	defer neighbour.Close()
	m := newMachine(t)
	m.run("two", twoQuestions, event.Waiting)
	d := m.dashboard()
	b.visit(d.url + "/runs/two")
	b.awaitText("Open the link that flow ui printed")
	b.open(d, "/")
	for _, path := range []string{"/", "/runs/two", "/~"} {
		b.visit(neighbour.URL + path)
		b.awaitText("cookies [] referrer []")
	}
	for _, typed := range []string{"/runs/two", "/~ANEARLIERHOME/runs/two"} {
		b.visit(d.url + typed)
		b.awaitPage("/runs/two")
		b.awaitIn(".standing", "May it read?")
	}
	write(t, filepath.Join(m.runs, "two/files/a.txt"), []byte("A file."))
	b.visit(d.url + "/runs/two/raw/files/a.txt")
	b.awaitPage("/runs/two/raw/files/a.txt")

	// A page that was left open follows the next dashboard, once another tab has had the link.
	b.open(d, "/runs/two/")
	d.interrupt()
	b.press("Approve")
	b.awaitIn("output", "does not answer")
	d = m.dashboard("--port", d.url[strings.LastIndex(d.url, ":")+1:])
	b.awaitText("Not updating: Open the link")
	another, closeTab := chromedp.NewContext(b.ctx)
	tab{t, another}.open(d, "/")
	closeTab()
	b.awaitAll("output", "e.value", "")
	b.press("Approve")
	b.awaitIn(".standing", "May it delete?")
}

const twoQuestions = `workflow "two" { result = stage.second.feedback }
gate "first" { ask = "May it read?" }
gate "second" { ask = "May it delete?" }`

func testQuestionsOfAnotherProcess(t *testing.T, b tab) {
	m := newMachine(t)
	here := make(chan *event.Verdict)
	run := m.start("two", twoQuestions, host.Options{
		Ask: func(ctx context.Context, _ host.Question) *event.Verdict {
			select {
			case verdict := <-here:
				return verdict
			case <-ctx.Done():
				return nil
			}
		},
	})
	m.await("two", event.Waiting, "first")
	b.open(m.dashboard(), "/runs/two")

	// A copy outside <main> stays as it is, like the page of a laptop that has slept.
	b.eval(`document.body.prepend(window.stale = document.querySelector("form").cloneNode(true))`)
	here <- &event.Verdict{Approved: true}
	b.awaitIn("main .standing", "May it delete?")
	b.press("Approve")
	b.awaitIn("output", "no longer open")
	m.await("two", event.Waiting, "second")

	b.eval(`stale.remove()`)
	b.keys("textarea", "Go on.")
	b.press("Approve")
	b.awaitIn("#result", "Go on.")
	summary, err := run.Wait()
	if check(t, err); string(summary.Result.JSON) != `"Go on."` {
		t.Errorf("the process that asked ended %s with %s", summary.Status, summary.Result.JSON)
	}
}

func testRunTextStaysText(t *testing.T, b tab) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the page has asked for %s", r.URL)
	}))
	defer elsewhere.Close()
	const (
		name = `"'><img src=x onerror="window.ran=1"><script>window.ran=1` // a file's name has no slash
		text = `</title></pre></textarea><script>window.ran=1</script>` + name + `</script>`
	)
	image := "![a](" + elsewhere.URL + "/a.png)"
	m := newMachine(t)
	m.dir = filepath.Join(m.dir, name)
	write(t, filepath.Join(m.dir, "said"), []byte(text+"\n\n"+image+` <img src="`+elsewhere.URL+`/b.png">`))
	m.start("evil", `workflow "evil" {}
agent "say" {
  runtime = "command"
  access  = "full"
  prompt  = file("said")
  options { run = ["cat"] }
}
code "log" { run = ["cat", "said"] }
gate "person" { ask = file("said") }`, host.Options{Labels: map[string]string{"note": text}})
	m.await("evil", event.Waiting, "person")
	files := filepath.Join(m.runs, "evil", "files")
	write(t, filepath.Join(files, name), []byte(text))
	write(t, filepath.Join(files, "a.html"), []byte(text))
	write(t, filepath.Join(files, "a.svg"), []byte(`<svg xmlns="http://www.w3.org/2000/svg"><script>window.ran=1</script>`+
		`<image href="`+elsewhere.URL+`/c.png"/></svg>`))

	d := m.dashboard()
	b.open(d, "/runs/evil")
	home := strings.TrimSuffix(b.eval("location.href"), "/runs/evil")
	log := b.eval(`[...document.links].map(a => a.href).find(href => href.endsWith("-log.log"))`)
	const harm = `[window.ran, document.querySelectorAll("main script, main img, [onerror]").length]`
	for path, texts := range map[string]map[string][]string{
		"/":      {"#run-evil .labels": {text}, "#run-evil": {name}},
		"/board": {"#run-evil .labels": {text}},
		"/runs/evil": {
			".labels": {text}, ".standing .prose": {text, image}, ".call .prose": {text, image}, ".panel .values": {text},
		},
		"/runs/evil/calls/1":                             {"#request": {text}, "#answer": {text, image}},
		strings.TrimPrefix(log, home):                    {"#log": {text}},
		"/runs/evil/files/files":                         {".entries": {name}},
		"/runs/evil/files/files/" + url.PathEscape(name): {"h1": {name}, "title": {name}, "#log": {text}},
		"/runs/evil/raw/files/a.html":                    {"body": {text}},
		"/runs/evil/raw/files/a.svg":                     {"svg": {"window.ran"}},
		"/runs/" + url.PathEscape(name):                  {"#problem": {"<script>"}},
	} {
		b.visit(home + path)
		for selector, parts := range texts {
			b.awaitIn(selector, parts...)
		}
		b.await(harm, ",0")
	}

	// What a page takes in as it follows comes by another way than what it loads.
	b.visit(home + "/runs/evil/files/files")
	write(t, filepath.Join(files, "later"+name), nil)
	b.awaitIn(".entries", "later"+name)
	b.await(harm, ",0")
}

func testPause(t *testing.T, b tab) {
	m := newMachine(t)
	write(t, filepath.Join(m.dir, "faults.first"), []byte("rate_limit 2h\n"))
	write(t, filepath.Join(m.dir, "faults.second"), []byte("ok\nrate_limit 1h\n"))
	id, _ := m.spawn(`workflow "w" {}
profile "main" {
  runtime  = "penny"
  model    = "first"
  access   = "full"
  fallback = ["spare"]
}
profile "spare" {
  runtime = "penny"
  model   = "second"
}
agent "a" {
  profile = "main"
  prompt  = "Go."
}
agent "b" {
  profile = "main"
  prompt  = "Go."
}`)
	m.await(id, event.Paused, "b")
	d := m.dashboard("--notify", "echo $FLOW_STATUS > told")
	b.open(d, "/")
	b.awaitIn("#tally-paused", "1")
	b.awaitIn("#run-"+id+" .badge", "paused until", "for a limit")
	b.open(d, "/runs/"+id)
	b.awaitIn("#paused", "b is paused until", "penny has reached its limit")
	b.awaitIn("#fallbacks", "the fallback spare took over a, b")
	b.awaitAll(".visit", "e.dataset.status", "retried,done,retried,paused")
	b.awaitIn(".visit:nth-child(2)", "attempt 2")
	b.press("Stop the run")
	b.awaitIn("#resume", "Stopped at b")
	b.awaitIn(".visit:nth-child(4)", "stopped", "paused for ", ", until ", "penny has reached its limit")

	// A run that goes on from here has the dashboard's notify command.
	b.press("Resume")
	if !flowtest.Eventually(func() bool { _, err := os.Stat(filepath.Join(m.dir, "told")); return err == nil }) {
		t.Error("nobody was notified")
	}
}
