package dashboard_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/flow/flow/host/event"
)

func TestPagesSayWhatIsWrong(t *testing.T) {
	m := newMachine(t)
	check(t, os.Remove(m.runs))
	d := m.dashboard()
	for _, path := range []string{"/", "/board"} {
		d.get(path).expect(t, http.StatusOK, "No runs yet", "flow init")
	}
	d.get("/runs/absent").expect(t, http.StatusNotFound, "there is no run")
	d.get("/absent").expect(t, http.StatusNotFound, "no such page")
	d.post("/runs/absent/stop", "").expect(t, http.StatusNotFound, "there is no run")

	m.run("whole", oneStage, event.Succeeded)
	d.get("/?q=absent").expect(t, http.StatusOK, "No run matches")
	d.get("/runs/whole/calls/1").expect(t, http.StatusNotFound, "it has made 0")
	d.get("/runs/whole/previews/x").expect(t, http.StatusNotFound, "no such preview")
	d.post("/runs/whole/resume", "").expect(t, http.StatusConflict, "has succeeded")
	d.post("/runs/whole/resume", "max_cost_usd=lots").expect(t, http.StatusConflict, "a plain number")
	d.post("/runs/whole/resume", "max_tokens=lots").expect(t, http.StatusConflict, "a whole number")
	d.post("/runs/whole/dance", "").expect(t, http.StatusConflict, "no action")

	journal, err := os.ReadFile(filepath.Join(m.runs, "whole/events.jsonl"))
	check(t, err)
	write(t, filepath.Join(m.runs, "torn/events.jsonl"), []byte(strings.Replace(string(journal), `"seq":2`, "", 1)))
	for _, path := range []string{"/", "/board"} {
		d.get(path).expect(t, http.StatusOK, "run-whole", "1 run cannot be read", "damaged at line 2")
	}
	d.get("/runs/torn").expect(t, http.StatusInternalServerError, "damaged at line 2", "restore its folder")
	write(t, filepath.Join(m.runs, "torn/events.jsonl"), journal)
	d.get("/runs/torn").expect(t, http.StatusOK, "succeeded")
}

func TestAPageFollowsItsIDToAnotherRun(t *testing.T) {
	m := newMachine(t)
	d := m.dashboard()
	m.run("nightly", oneStage, event.Succeeded)
	d.get("/runs/nightly").expect(t, http.StatusOK, "succeeded")
	check(t, os.RemoveAll(filepath.Join(m.runs, "nightly")))
	m.run("nightly", twoQuestions, event.Waiting)
	d.get("/runs/nightly").expect(t, http.StatusOK, "May it read?")
	check(t, os.RemoveAll(filepath.Join(m.runs, "nightly")))
	d.get("/runs/nightly").expect(t, http.StatusNotFound, "there is no run")
}

func TestAQuestionTakesOneAnswer(t *testing.T) {
	m := newMachine(t)
	m.run("two", twoQuestions, event.Waiting)
	d := m.dashboard()
	statuses := make([]int, 8)
	var tabs sync.WaitGroup
	for i := range statuses {
		tabs.Go(func() { statuses[i] = d.post("/runs/two/approve", "question=3").status })
	}
	tabs.Wait()
	if slices.Sort(statuses); statuses[0] != http.StatusOK || statuses[1] != http.StatusConflict {
		t.Errorf("the answers have the statuses %v, want one that is taken", statuses)
	}
	m.await("two", event.Waiting, "second")
	d.post("/runs/two/approve", "question=3").expect(t, http.StatusConflict, "no longer open")
	d.post("/runs/two/approve", "").expect(t, http.StatusConflict, "no longer open")
	d.post("/runs/two/stop", "now=1").expect(t, http.StatusOK)
	m.await("two", event.Failed, "second")
	d.post("/runs/two/approve", "question=3").expect(t, http.StatusConflict, "no longer open")
}

func TestAllowedFailuresAreShown(t *testing.T) {
	m := newMachine(t)
	m.run("whole", oneStage, event.Succeeded)
	d := m.dashboard()
	for _, path := range []string{"/", "/board", "/runs/whole"} {
		if strings.Contains(d.get(path).body, "allowed failure") {
			t.Errorf("%s speaks of allowed failures, and there are none", path)
		}
	}
	m.run("flawed", `workflow "w" {}
code "lint" {
  for_each      = range(12)
  script        = "exit 3"
  allow_failure = true
}`, event.Succeeded)
	for _, path := range []string{"/", "/board?workflow=w", "/runs/flawed"} {
		d.get(path).expect(t, http.StatusOK, `data-status="partial">succeeded with 12 allowed failures`)
	}
	d.get("/runs/flawed").expect(t, http.StatusOK,
		"<h2>12 allowed failures", "<li><b>lint[0]</b>: exit code 3", "and 2 more")
}

func TestRecordedRunsOpen(t *testing.T) {
	formats, _ := filepath.Glob("../../host/testdata/recorded/format-*/runs")
	if len(formats) == 0 {
		t.Fatal("there are no recorded runs")
	}
	for _, format := range formats {
		m := newMachine(t)
		check(t, os.CopyFS(m.runs, os.DirFS(format)))
		d := m.dashboard()
		for id, text := range map[string]string{
			"succeeded": "Zoë", "failed": "Failed in ship", "waiting": "Ship it?", "crashed": "Crashed in ship",
			"running": "Crashed in ship", // since nobody holds its lock
		} {
			d.get("/").expect(t, http.StatusOK, "run-"+id, "$0.04")
			d.get("/board").expect(t, http.StatusOK, "run-"+id)
			d.get("/runs/"+id).expect(t, http.StatusOK, text, "Once more.", "edge taken correction")
			d.get("/runs/"+id+"/calls/1").expect(t, http.StatusOK, "thinking", "expected a bool")
		}
	}
}
