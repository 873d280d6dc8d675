package dashboard_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/flow/flow/internal/dashboard"
	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/flowtest"
)

func TestInChromium(t *testing.T) {
	browser := startChromium(t)
	for name, test := range map[string]func(*testing.T, tab){
		"a phone, the dark and a keyboard": testPhoneDarkKeyboard,
		"pictures load":                    testPicturesLoad, "updates": testUpdates, "text stays text": testTextStaysText,
		"a gate and a preview": testGateAndPreview, "the board": testBoard, "a pause": testPause,
		"follow, crash, resume and stop": testFollowCrashResumeStop, "the cookie stays home": testCookieStaysHome,
		"questions of another process": testQuestionsOfAnotherProcess, "a run's text stays text": testRunTextStaysText,
		"a review": testReview, "a large diff": testLargeDiff, "a double click": testDoubleClick,
		"a moved page": testMovedPage, "long pictures": testLongPictures, "a clip plays on": testClipPlaysOn,
		"a wipe, a clip and a failure": testWipeClipAndFailure,
		"a new round":                  testNewRound, "tell and fork": testTellAndFork,
	} {
		t.Run(name, func(t *testing.T) {
			ctx, closeTab := chromedp.NewContext(browser)
			defer closeTab()
			test(t, tab{t, ctx})
		})
	}
}

func startChromium(t testing.TB) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil && agenttest.Required() {
		t.Fatalf("install Chromium: %v", err)
	} else if err != nil {
		t.Skipf("install Chromium: %v", err)
	}
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1200, 700), chromedp.StartTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root, it does not start otherwise
	})
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	browser, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	check(t, chromedp.Do(browser))
	return browser
}

type tab struct {
	t   testing.TB
	ctx context.Context
}

func (b tab) visit(url string) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, chromedp.Navigate(url)))
}

// eval returns the value of a script, or of its promise, as a string.
func (b tab) eval(script string) string {
	b.t.Helper()
	expression := fmt.Sprintf("Promise.resolve(%s).then(String)", script)
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
	check(b.t, err)
	return value
}

// await waits until a script has a value.
func (b tab) await(script, want string) {
	b.t.Helper()
	var got string
	if !flowtest.Eventually(func() bool { got = b.eval(script); return got == want }) {
		b.t.Fatalf("%s is %q, want %q", script, got, want)
	}
}

func (b tab) awaitText(text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.body.innerText.includes(%q)", text), "true")
}

// awaitWidths waits for the pictures in a part of the page, which load only when they are near.
func (b tab) awaitWidths(part, want string) {
	b.t.Helper()
	const widths = `[...document.querySelectorAll("%s img")].map(i => (i.scrollIntoView(), i.naturalWidth))`
	b.await(fmt.Sprintf(widths, part), want)
}

// clip has the browser record a video.
func (b tab) clip() file {
	content, err := base64.StdEncoding.DecodeString(b.eval(`new Promise(resolve => {
		const canvas = document.createElement("canvas"), pen = canvas.getContext("2d"), chunks = [];
		const recorder = new MediaRecorder(canvas.captureStream(), {mimeType: "video/webm"});
		const painter = setInterval(() => pen.fillRect(Math.random() * 300, 0, 5, 150), 30);
		recorder.ondataavailable = ({data}) => {
			chunks.push(data); // even a small one may be a part of the header
			if (chunks.filter(chunk => chunk.size > 100).length === 3) recorder.stop();
		};
		recorder.onstop = async () => {
			clearInterval(painter);
			resolve(btoa(String.fromCharCode(...new Uint8Array(await new Blob(chunks).arrayBuffer()))));
		};
		recorder.start(200);
	})`))
	check(b.t, err)
	return newFile("preview-clip", "video/webm", "artifacts/clip.webm", content)
}

// pagesOf returns the URLs of a preview's page as a file with links, as one that holds its pictures, and from a server.
func pagesOf(t *testing.T, ref string) []string {
	linked, err := dashboard.WriteLinkedPreview(ref, "")
	check(t, err)
	whole, err := dashboard.WritePreview(ref, filepath.Join(t.TempDir(), "whole.html"))
	check(t, err)
	onDisk := func(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }
	return []string{onDisk(linked), onDisk(whole), watch(t, ref).link}
}

func testPicturesLoad(t *testing.T, b tab) {
	s := newSession(t)
	s.bundle("b1", picture(t, "hero", 11))
	s.bundle("b2", picture(t, "gallery", 13), picture(t, "hero", 12), b.clip())
	s.push(preview.Step{BundleID: "gone"}, preview.Step{BundleID: "b1"}, preview.Step{BundleID: "b2"},
		preview.Step{BundleID: "b2"})
	for _, page := range pagesOf(t, s.dir) {
		b.visit(page)
		b.awaitWidths("#hero", "12")
		b.awaitWidths("#gallery", "13")
		b.awaitWidths("#compared", "11,12")
		b.awaitWidths("#timeline", "12,12,11")
		b.awaitText("bundle gone is missing")
		b.await(`document.querySelector("video").videoWidth`, "300")
		b.await(`getComputedStyle(document.querySelector("main")).display`, "grid") // the policy lets the style in
	}
	diff := s.bundle("d", picture(t, preview.DiffImage, 23), picture(t, preview.After, 22), picture(t, preview.Before, 21),
		newFile(preview.DiffJSON, "application/json", "diff.json", []byte(`{"moved":"Cube"}`)))
	for _, page := range pagesOf(t, diff) {
		b.visit(page)
		b.awaitWidths("#compared", "21,22,23")
		b.awaitText(`"moved": "Cube"`)
	}
}

func testUpdates(t *testing.T, b tab) {
	s := newSession(t)
	s.bundle("b1", picture(t, "hero", 11), b.clip())
	s.push(slices.Repeat([]preview.Step{{BundleID: "b1"}}, 20)...)
	w := watch(t, s.dir)
	b.visit(w.link)
	b.await(`location.href.includes("token")`, "false")
	b.awaitWidths("#hero", "11")
	b.eval(`(window.clip = document.querySelector("video")).play()`)
	b.eval(`(window.step = document.querySelectorAll(".step")[8]).scrollIntoView()`)
	const place = `Math.round(step.getBoundingClientRect().top / 10)`
	before := b.eval(place)

	s.push(preview.Step{BundleID: "b1", Note: "only a note"})
	b.awaitText("only a note")
	b.await(`[clip.isConnected, clip.paused, step.isConnected, `+place+`]`, "true,false,true,"+before)

	s.bundle("b2", picture(t, "hero", 12))
	s.head.SourceState.LastError = "the scene is cut short"
	s.push(preview.Step{BundleID: "b2"})
	b.awaitWidths("#hero", "12")
	b.awaitText("the scene is cut short")

	check(t, os.Remove(s.dir+"/"+preview.SessionFile))
	b.awaitText("Not updating: session.json")
	s.push()
	b.await(`document.getElementById("trouble").textContent`, "")
	w.stop()
	b.awaitText("no longer serving")
}

func testTextStaysText(t *testing.T, b tab) {
	const (
		script = `<script>window.ran=1</script>`
		name   = `"'><img src=x onerror="window.ran=1"><script>window.ran=1` // a file's name has no slash
		text   = `</title></style></pre>` + script + name + `</script>`
	)
	s := newSession(t)
	s.dir += name
	s.head.Software, s.head.Recipe, s.head.Status, s.head.ProjectName = text, text, text, text
	s.head.CurrentLink, s.head.SourceState.LastError = text, text
	s.manifest.Status, s.manifest.Warnings, s.manifest.Generator.Backend = text, []string{text}, text
	s.manifest.Source.ProjectPath = text
	s.summary = preview.Summary{Headline: text, NextActions: []string{text}}
	s.summary.Facts = encode(t, map[string]string{text: text})
	hero := picture(t, "hero", 11)
	hero.Path, hero.Label, hero.RenderMethod = "javascript:window.ran=1;%41#?"+text+".png", text, text
	s.bundle(name, hero,
		newFile("gallery", "image/svg+xml", "a.svg", []byte(`<svg xmlns="http://www.w3.org/2000/svg" width="14" height="9">`+
			script+`</svg>`)),
		newFile(text, "text/html", text+".html", []byte(script)),
		newFile(preview.DiffJSON, "application/json", "diff.json", []byte(text)),
		newFile(text, text, text+"absent", nil))
	step := preview.Step{BundleID: text, Command: text, StageLabel: text, Note: text, PublishReason: text, Status: text}
	s.push(step)
	step.BundleID = name
	s.push(step)

	const harm = `[window.ran, document.querySelectorAll("main script, [onerror], [href^=javascript]").length]`
	const activeLinks = `[...document.links].map(a => a.href).filter(href => /\.(svg|html)$/.test(href))`
	pages := pagesOf(t, s.dir)
	for i, page := range pages {
		b.visit(page)
		b.awaitWidths("#hero", "11")
		b.awaitWidths("#gallery", "14")
		b.await(`document.querySelector("h1").textContent`, text)
		b.await(harm, ",0")
		b.await(activeLinks+".length", []string{"0", "0", "2"}[i]) // on disk, nothing would keep them from running
	}
	step.Note = "again" + text
	s.push(step)
	b.awaitText(step.Note)
	b.await(harm, ",0")
	for link := range strings.FieldsSeq(b.eval(activeLinks + `.join(" ")`)) {
		b.visit(link)
		b.await(`[window.ran, document.documentElement.textContent.includes("window.ran")]`, ",true")
	}
}
