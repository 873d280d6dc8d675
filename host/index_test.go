package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/flow/flow/host"
)

func TestAnIndexSeesWhatHasChanged(t *testing.T) {
	t.Parallel()
	recorded := func(id string) []string {
		content, err := os.ReadFile(filepath.Join("testdata/recorded/format-1/runs", id, "events.jsonl"))
		must(t, err)
		return strings.SplitAfter(string(content), "\n")
	}
	folder := filepath.Join(t.TempDir(), "runs", "r")
	history, err := host.OpenHistory(filepath.Dir(folder))
	must(t, err)
	index := history.Index()
	expect := func(want string) {
		t.Helper()
		runs, damaged, err := index.List()
		must(t, err)
		parts := slices.Repeat([]string{"damaged"}, len(damaged))
		for _, run := range runs {
			parts = append(parts, fmt.Sprint(run.Status, " ", run.Stage))
		}
		if got := strings.Join(parts, ""); got != want {
			t.Fatalf("the index has %q, want %q", got, want)
		}
	}
	// The file stays the same file, as one that is made anew can seem to be.
	store := func(lines ...string) {
		must(t, os.WriteFile(filepath.Join(folder, "events.jsonl"), []byte(strings.Join(lines, "")), 0o600))
	}
	expect("")

	must(t, os.MkdirAll(folder, 0o700))
	lock, err := os.Create(filepath.Join(folder, "run.lock"))
	must(t, err)
	defer lock.Close()
	must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	expect("")
	lines := recorded("succeeded")
	store(lines[:2]...)
	expect("running build")
	store(lines[0], lines[1], lines[2][:50])
	expect("running build")
	store(lines[:4]...)
	expect("running write")
	store(recorded("failed")[:2]...)
	expect("running build")

	must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_UN))
	expect("crashed build")
	store(lines...)
	expect("succeeded ")
	store(lines[0], lines[2], lines[3])
	expect("damaged")
	must(t, os.RemoveAll(folder))
	expect("")
}
