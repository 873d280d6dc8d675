package host_test

import (
	"bytes"
	"os"
	"path/filepath"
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

// checkRecorded reads the run that is named after its status, and takes it to its end.
func checkRecorded(t *testing.T, format string, status event.Status) {
	root, id := t.TempDir(), string(status)
	must(t, os.CopyFS(root, os.DirFS(format)))
	options := host.Options{RunsDir: filepath.Join(root, "runs")}
	journal := filepath.Join(options.RunsDir, id, "events.jsonl")
	content, err := os.ReadFile(journal)
	must(t, err)
	must(t, os.WriteFile(journal, bytes.ReplaceAll(content, []byte(recordedRoot), []byte(root)), 0o600))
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
