package host_test

import (
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/testing/flowtest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may give another
	runs, err := os.MkdirTemp("", "flow-runs-")
	if err = errors.Join(err, os.Setenv("FLOW_RUNS_DIR", runs)); err != nil {
		log.Fatal(err)
	}
	code := flowtest.Main(m,
		"internal/testing/flowtest/flow-plugin-penny", "internal/testing/flowtest/flow-plugin-preview-swatch")
	os.RemoveAll(runs)
	os.Exit(code)
}

// load writes a workflow into a new directory, and returns options that run it there.
func load(t testing.TB, text string) (*eval.Workflow, host.StartOptions) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "w.hcl")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	w, err := host.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return w, host.StartOptions{Dir: dir, Options: host.Options{RunsDir: filepath.Join(dir, "runs")}}
}

func start(t testing.TB, w *eval.Workflow, options host.StartOptions) *host.Run {
	t.Helper()
	run, err := host.Start(t.Context(), w, options)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func wait(t testing.TB, run *host.Run) event.Summary {
	t.Helper()
	summary, err := run.Wait()
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func TestStopFailsTheRunWithItsCause(t *testing.T) {
	w, options := load(t, `workflow "w" {}
code "a" { run = ["sleep", "600"] }`)
	started := make(chan struct{})
	options.OnEvent = func(e event.Event) {
		if _, ok := e.Body.(*event.StageStart); ok {
			close(started)
		}
	}
	run := start(t, w, options)
	<-started
	run.Stop(errors.New("closing time"))
	if summary := wait(t, run); summary.Status != event.Failed || summary.Error != `closing time in stage "a"` {
		t.Errorf("got %s: %s", summary.Status, summary.Error)
	}
}

func TestAnIDIsUsedOnceAndStaysInItsFolder(t *testing.T) {
	w, options := load(t, `workflow "w" { result = run.id }
code "a" {}`)
	options.ID = "nightly-7"
	if summary := wait(t, start(t, w, options)); string(summary.Result.JSON) != `"nightly-7"` {
		t.Errorf("got %s", summary.Result.JSON)
	}
	for _, options.ID = range []string{"nightly-7", "../elsewhere"} {
		if _, err := host.Start(t.Context(), w, options); err == nil {
			t.Errorf("%s was accepted", options.ID)
		}
	}
	if _, err := os.Stat(filepath.Join(options.RunsDir, "nightly-7", "events.jsonl")); err != nil {
		t.Errorf("the refusal harmed the first run: %v", err)
	}
}

func TestARunStopsWhenItsJournalIsReplaced(t *testing.T) {
	w, options := load(t, `workflow "w" {}
code "a" {
  dir           = "${run.files}/.."
  script        = "cp events.jsonl copy; mv copy events.jsonl"
  allow_failure = true
}
code "b" { run = ["touch", "b"] }`)
	summary, err := start(t, w, options).Wait()
	if err == nil || summary.Status != event.Failed || !strings.Contains(summary.Error, "removed, replaced or changed") {
		t.Errorf("got %s, %v", summary.Status, err)
	}
	if _, err := os.Stat(filepath.Join(options.Dir, "b")); err == nil {
		t.Error("the next stage ran")
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
