package dashboard_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/testing/flowtest"
)

const itemValues = `class="item" title="([^"]*)"`

func (d server) awaitText(path, text string) answer {
	d.t.Helper()
	flowtest.Eventually(func() bool { return strings.Contains(d.get(path).shown(), text) })
	return d.get(path).expect(d.t, http.StatusOK, text)
}

func TestALongForEachShowsWhatMatters(t *testing.T) {
	m := newMachine(t)
	m.start("many", `workflow "w" {}
code "lint" {
  for_each      = [for i in range(260) : "file${i}"]
  allow_failure = true
  script        = <<-SH
    case $FLOW_STAGE in
      'lint[3]') until [ -e lint.go ]; do sleep 0.05; done ;;
      'lint[7]') exit 1 ;;
    esac
  SH
}`, host.Options{})
	d := m.dashboard()
	page := d.awaitText("/runs/many", "259 of 260 items").expect(t, http.StatusOK, "Left out: 258 done")
	page.expectAll(t, itemValues, "file3 file7")

	all := "/runs/many?items=" + page.all(`id="fold-(\d+)"`)
	got := d.get(all).all(itemValues)
	if !strings.HasPrefix(got, "file0 file1 file2 file3 file4 file5 file6 file7 file8") {
		t.Errorf("the items are %s", got)
	}
	d.get(all+"&from=200").expect(t, http.StatusOK, "file259", "On other pages", "lint[3] running", "?from=100&amp;items=")
}

func TestAStopIsNoFailure(t *testing.T) {
	m := newMachine(t)
	workflow := `workflow "w" {}` + "\n" + held("first") + held("second")
	id, process := m.spawn(workflow)
	d := m.dashboard()
	d.awaitText("/runs/"+id, `id="visit-`).lacks(t, "0ms")
	check(t, process.Kill())
	d.awaitText("/runs/"+id, "Crashed").lacks(t, "0ms", `"amount">0s`)

	m.start("asked", workflow, host.Options{})
	d.awaitText("/runs/asked", `id="visit-`)
	d.post("/runs/asked/stop", "").expect(t, http.StatusOK)
	d.get("/runs/asked").expect(t, http.StatusOK, "It stops before its next stage", ">stopping<")
	d.get("/").expect(t, http.StatusOK, ">stopping<")
	m.release("first")
	d.awaitText("/runs/asked", "Stopped at second").lacks(t, "failed", "Failed")
	d.get("/?status=stopped").lacks(t, "failed").expectAll(t, runIDs, "asked")

	other := newMachine(t)
	id, process = other.spawn(workflow)
	d = other.dashboard()
	d.awaitText("/runs/"+id, `id="visit-`)
	check(t, process.Signal(os.Interrupt))
	d.awaitText("/runs/"+id, "Stopped at first").lacks(t, "failed", "Failed")
}

func TestOutputOpensAtItsFailure(t *testing.T) {
	m := newMachine(t)
	write(t, m.dir+"/printed", []byte(strings.Repeat("=== RUN   TestA\n--- PASS: TestA\n", 15)+
		"    a_test.go:3: got 41\n--- FAIL: TestSum\n"+"10%\r50%\r\x1b[2K\x1b[?25l100%\r\n"))
	m.run("red", `workflow "w" {}
code "work" {}
gate "tests" {
  script  = "cat printed; exit 1"
  back_to = "work"
  max     = 1
}`, event.Failed)
	d := m.dashboard()
	page := d.get("/runs/red").lacks(t, `\r`, "50%", `\x1b`)
	const opening = "a_test.go:3: got 41\n<mark>--- FAIL: TestSum</mark>\n100%"
	// The run's error, the correction, and the second rejection all have it.
	page.expectAll(t, `(?s)30 earlier lines.*?</details>\s*<pre>\s*(.*?%)`, opening+" "+opening+" "+opening)
	log, _, _ := strings.Cut(page.all(`(/runs/red/files/logs/[^"]*)`), " ")
	d.get(log).expect(t, http.StatusOK, "TestSum\n100%\n").lacks(t, `\r`)
}

func TestASkipALoopAndAWaitShowAsWhatTheyAre(t *testing.T) {
	m := newMachine(t)
	m.start("shown", `workflow "w" {}
gate "lint" {
  when = false
  run  = ["false"]
}
code "count" {
  on "more" {
    when = self.visit == 1
    to   = "count"
    max  = 15
  }
}
wait "checks" {
  script  = "test -e checks.go || exit 75"
  every   = "50ms"
  timeout = "3d"
}`, host.Options{})
	d := m.dashboard()
	d.awaitText("/runs/shown", "at the latest: it looks again every 50ms").
		expect(t, http.StatusOK, "<em>skipped</em>", "repeat 1 of 15").lacks(t, "Correction", "sent back")
	m.release("checks")
	d.awaitText("/runs/shown", "paused for")
}
