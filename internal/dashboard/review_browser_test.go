package dashboard_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/standin"
)

// centreOf scrolls to an element, and returns where a mouse finds it.
func (b tab) centreOf(selector string) (x, y float64) {
	b.t.Helper()
	// What comes into sight is laid out or fetched only then, so the element must have kept its place for some frames.
	const script = `(async e => {
		if (!e) return false;
		e.scrollIntoView({block: "center"});
		const place = () => (box => [box.x + box.width / 2, box.y + box.height / 2])(e.getBoundingClientRect());
		window.centre = place();
		for (let i = 0; i < 4; i++) await new Promise(requestAnimationFrame);
		return String(place()) === String(centre) && e.contains(document.elementFromPoint(...centre)) &&
			!e.closest("[aria-busy]") && !document.querySelector(".more[aria-busy]");
	})(document.querySelector(%q))`
	b.await(fmt.Sprintf(script, selector), "true")
	_, err := fmt.Sscanf(b.eval("centre"), "%g,%g", &x, &y)
	check(b.t, err)
	return x, y
}

// click uses the mouse, and then types.
func (b tab) click(selector, keys string) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, chromedp.MouseClickXY(b.centreOf(selector)), chromedp.KeyEvent(keys)))
}

func testReview(t *testing.T, b tab) {
	const (
		before = "def total(prices):\n    check(prices)\n    return sum(prices)\n"
		after  = "def total(prices):\n    return sum(prices) * 2\n"
	)
	model := standin.Start(
		standin.Reply{Tool: "Read", Input: []byte(`{"file_path": "shop/cart.py"}`)},
		standin.Reply{Write: &standin.File{Path: "shop/cart.py", Content: after}},
		standin.Reply{Text: "Done."},
		standin.Reply{Match: "Why double?", Shell: "echo '# mended' >> shop/cart.py"},
		standin.Reply{Text: "Mended."},
	)
	defer model.Close()
	m := newMachine(t).inRepository("shop/cart.py", before)
	m.env = agenttest.Env(t, "claude", model.URL)
	id, _ := m.spawn(`workflow "mend" {}
agent "write" {
  runtime = "claude"
  access  = "write"
  prompt  = "Mend the cart."
}
gate "person" {
  ask     = "Is round ${self.visit} good?"
  back_to = "write"
  max     = 2
}`)
	m.await(id, event.Waiting, "person")
	b.open(m.dashboard(), "/runs/"+id)
	page := b.eval("location.href")
	b.awaitIn(".file-list", "shop/cart.py", "+1", "−2")
	b.awaitAll(".line", "e.dataset.kind", "hunk,same,removed,removed,added")
	b.awaitIn(`.line[data-kind=added] .keyword`, "return")

	b.click(`[data-kind=added] [data-new="2"]`, "Why double?")
	b.keys(".lines", kb.ArrowDown+kb.ArrowDown+kb.Enter+"Keep the check.")
	b.click(`[data-new="1"]`, "Never mind.")
	b.click(`.comment button`, "")
	b.keys("[name=feedback]", "Two things.")

	// The draft outlasts a look at a call, and is the same on the page of the agent's visit.
	b.visit(page + "/calls/1")
	b.awaitIn("#activity", "check(prices)")
	b.awaitAll("#activity .edit [data-kind=added]", "e.textContent", "+    return sum(prices) * 2\n")
	b.press("changed in this visit")
	b.awaitIn("h1", "What write changed in visit 1")
	b.awaitAll("textarea", "e.value", "Keep the check.,Why double?,Two things.")
	b.visit(page)
	b.awaitUpdate()
	b.awaitAll("textarea", "e.value", "Keep the check.,Why double?,Two things.")

	b.press("Reject")
	b.awaitIn(".asked", "Is round 2 good?")
	b.awaitIn(".patch", "# mended")
	b.awaitAll("textarea, .comments li", "e.value", "")
	const want = `Two things.

Comments on lines, with paths from the top of the repository:

shop/cart.py:2
> return sum(prices) * 2
Why double?

shop/cart.py, the removed line 2
> check(prices)
Keep the check.`
	if got := model.Requests()[3].Text; !strings.Contains(got, want) || strings.Contains(got, "Never mind") {
		t.Errorf("the model has not been sent just these comments:\n%s", want)
	}

	b.press("Approve")
	b.awaitIn("#changed", "1 file changed")
	b.click("#undo summary", "")
	b.press("Undo")
	b.awaitIn("#undone", "taken back")
	b.awaitIn("#undo output", "Changed 1 file")
	if content, _ := os.ReadFile(filepath.Join(m.dir, "shop/cart.py")); string(content) != before {
		t.Errorf("after the undo, the file has %q", content)
	}
}

// manyFiles makes files of some lines each, and a long one.
func manyFiles(count, lines int) string {
	script := fmt.Sprintf(`awk 'BEGIN { for (i = 1000; i < 1000 + %d; i++) { f = "f" i ".go"
		for (j = 1; j <= %d; j++) print "\tsum += price(\"item\", " j ") // of " i > f; close(f) } }'
		seq 900 > a.txt; echo done`, count-1, lines)
	return `workflow "many" {}` + "\n" + scripted("write", script, "") + `gate "person" { ask = "Good?" }`
}

func testLargeDiff(t *testing.T, b tab) {
	m := newMachine(t).inRepository()
	m.run("many", manyFiles(200, 20), event.Waiting)
	b.open(m.dashboard(), "/runs/many")
	const last = `[data-path="f1198.go"]`
	b.awaitIn(".review", "200 files changed")
	b.awaitAll(last+" .line", "e", "")
	b.click(".file-list a:last-of-type", "")
	b.click(last+` [data-new="20"]`, "Here.")
	b.awaitIn(".comments", "f1198.go:20", "Here.")
	b.awaitUpdate()
	b.awaitAll(last+" textarea", "e.value", "Here.")

	const long = `[data-path="a.txt"]`
	b.click(long+" .more", "")
	b.awaitIn(long+" .more", "101 more lines")
	b.click(long+" .more", "")
	b.awaitAll(long+" .line:last-child", "[e.firstChild.dataset.new, e.textContent]", "900,900")
}

func testDoubleClick(t *testing.T, b tab) {
	m := newMachine(t)
	m.run("two", twoQuestions, event.Waiting)
	b.open(m.dashboard(), "/runs/two")
	// However quick the run is, the second click comes just as the next question is there.
	b.eval(`(window.posts = 0, window.fetch = (real => (url, o) => (posts += !!o.method, real(url, o)))(fetch))`)
	b.eval(`document.addEventListener("followed", () => {
		const form = document.querySelector("form");
		if (form?.textContent.includes("delete") && !window.clicked) window.clicked = !form.querySelector("button").click();
	})`)
	b.click(".primary", "")
	b.await("[window.clicked, posts]", "true,1")
	// So it is if that click comes late.
	x, y := b.centreOf(".primary")
	check(t, chromedp.Do(b.ctx, chromedp.MouseClickXY(x, y, chromedp.ClickCount(2))))
	b.await("posts", "1")
	b.click(".primary", "")
	m.await("two", event.Succeeded, "")
}

func testNewRound(t *testing.T, b tab) {
	m := newMachine(t)
	write(t, filepath.Join(m.dir, "wall.swatch"), []byte("ff0000"))
	id, _ := m.spawn(`workflow "paint" {}
preview "look" {
  producer = "swatch"
  project  = "wall.swatch"
  options { size = 10 + self.visit }
  on "again" {
    when = self.visit == 1
    to   = "look"
    max  = 1
  }
}
gate "person" {
  ask     = "Round ${self.visit}?\n\n${join("\n", range(100))}\n\nThe end."
  back_to = "look"
  max     = 2
}`)
	m.await(id, event.Waiting, "person")
	b.open(m.dashboard(), "/runs/"+id)
	const isWhole, latest = "e.clientHeight >= e.firstChild.offsetHeight + 1500", ".viewer:not([data-small])"
	b.awaitAll(".asked .prose", isWhole, "false")
	b.click(".rest summary", "")
	b.awaitAll(".asked .prose", isWhole, "true")

	b.keys(".scrubber input", kb.ArrowLeft)
	b.awaitWidths(latest, "11")
	b.keys("textarea", "Again.")
	b.press("Reject")
	b.awaitIn(".asked", "Round 2?")
	b.awaitWidths(latest, "13,12")
}
