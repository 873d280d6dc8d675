package host_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

// recordedRoot is where the runs in testdata/recorded were made.
const recordedRoot = "/tmp/flow-recorded"

// Runs that users have stored must open in every later version. Never edit or
// record these again: a new format gets a folder beside them.
func TestRecordedRuns(t *testing.T) {
	t.Parallel()
	formats, _ := filepath.Glob("testdata/recorded/format-*")
	if len(formats) != event.Format {
		t.Fatalf("there are recorded runs of %d formats, and flow writes format %d", len(formats), event.Format)
	}
	for _, format := range formats {
		for _, status := range []event.Status{event.Running, event.Waiting, event.Succeeded, event.Failed, event.Crashed} {
			t.Run(filepath.Base(format)+"/"+string(status), func(t *testing.T) { checkRecorded(t, format, status) })
		}
	}
}

// unpackRecorded copies the recorded runs of a format, and moves one of them to where the copy is.
func unpackRecorded(t *testing.T, format, id string) host.Options {
	root := t.TempDir()
	must(t, os.CopyFS(root, os.DirFS(format)))
	options := host.Options{RunsDir: filepath.Join(root, "runs")}
	journal := filepath.Join(options.RunsDir, id, "events.jsonl")
	content, err := os.ReadFile(journal)
	must(t, err)
	must(t, os.WriteFile(journal, bytes.ReplaceAll(content, []byte(recordedRoot), []byte(root)), 0o600))
	return options
}

// checkRecorded reads the run that is named after its status, and takes it to its end.
func checkRecorded(t *testing.T, format string, status event.Status) {
	id := string(status)
	options := unpackRecorded(t, format, id)
	lock, err := os.Open(filepath.Join(options.RunsDir, id, "run.lock"))
	must(t, err)
	defer lock.Close()
	if status == event.Running {
		must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	}

	history, err := host.OpenHistory(options.RunsDir)
	must(t, err)
	summary, err := history.Summary(id)
	must(t, err)
	call, err := history.Call(id, 2)
	must(t, err)
	if summary.Status != status || summary.CostUSD != 0.04 || string(call.Output) == "" {
		t.Fatalf("read %s for $%v, and the call %+v", summary.Status, summary.CostUSD, call)
	}
	if _, damaged, err := history.List(""); err != nil || damaged != nil {
		t.Fatal(err, damaged)
	}

	must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_UN))
	switch status {
	case event.Succeeded:
	case event.Waiting:
		summary = settle(t, approve(t, id, options), options)
	default:
		run, err := host.Resume(t.Context(), id, host.ResumeOptions{Options: options})
		must(t, err)
		summary = settle(t, run, options)
	}
	const want = `{"drafts":2,"name":"Zoë","size":20000}`
	if string(summary.Result.JSON) != want || summary.CostUSD != 0.04 || summary.Corrections["check.rejected"].Count != 1 {
		t.Errorf("ended %s with %s for $%v: %s", summary.Status, summary.Result.JSON, summary.CostUSD, summary.Error)
	}
}

// The nested run failed, crashed, was answered, stopped and resumed, and now waits inside a subflow.
func TestFormat1GainsTheFactsOfFormat2(t *testing.T) {
	t.Parallel()
	options := unpackRecorded(t, "testdata/recorded/format-1", "nested")
	summary := wait(t, approve(t, "nested", options))
	if want := `{"checks":false,"each":[true,false],"inner":"fine"}`; string(summary.Result.JSON) != want ||
		summary.AllowedFailureCount != 3 {
		t.Errorf("ended %s with %s and %d allowed failures: %s",
			summary.Status, summary.Result.JSON, summary.AllowedFailureCount, summary.Error)
	}

	history, err := host.OpenHistory(options.RunsDir)
	must(t, err)
	var facts []string
	for e, err := range history.Events("nested") {
		must(t, err)
		switch body := e.Body.(type) {
		case *event.Launch:
			if body.Resume != nil {
				facts = append(facts, fmt.Sprintf("format %d after %s to %q", body.Format, body.Resume.After, body.Resume.Reason))
			}
		case *event.StageStart:
			if strings.HasPrefix(e.Stage, "inner") {
				facts = append(facts, fmt.Sprintf("%s %d.%d", e.Stage, body.Visit, body.Attempt))
			}
		case *event.StageEnd:
			if body.Treatment != event.WentOn || body.FailureAllowed {
				facts = append(facts, fmt.Sprintf("%s %s allowed=%v", e.Stage, body.Treatment, body.FailureAllowed))
			}
		case *event.Question:
			facts = append(facts, fmt.Sprintf("%d waits for a %s", e.Seq, body.Wait.Reason))
		case *event.Verdict:
			facts = append(facts, fmt.Sprintf("%d is answered", body.Question))
		}
	}
	want := []string{
		"checks went_on allowed=true", "each[1] went_on allowed=true", "picky sent_back allowed=false",
		"each[1] went_on allowed=true", "picky exhausted allowed=false", "inner 1.1", "inner.build 1.1",
		`format 1 after failed to "resume"`, "inner 1.2", "inner.build 1.2",
		`format 1 after crashed to "resume"`, "inner 1.3", "inner.build 1.3", "inner.person 1.1", "43 waits for a person",
		`format 1 after waiting to ""`, "43 is answered", "inner 1.3", "inner.person 1.1",
		"inner.person sent_back allowed=false", "inner.build 2.1", "inner.person 2.1", "52 waits for a person",
		`format 1 after waiting to ""`, "inner 1.3",
		`format 1 after failed to "resume"`, "inner 1.4", "inner.person 2.2", "63 waits for a person",
		`format 2 after waiting to "answer"`, "63 is answered", "inner 1.4", "inner.person 2.2",
	}
	if !slices.Equal(facts, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(facts, "\n"), strings.Join(want, "\n"))
	}
}
