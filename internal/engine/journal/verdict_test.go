package journal

import (
	"context"
	"io/fs"
	"os"
	"testing"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/testing/flowtest"
)

func TestOnlyTheVerdictThatIsTakenSucceeds(t *testing.T) {
	folder := Folder(t.TempDir())
	lock, err := folder.acquire()
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Close()

	const question = 7
	leaving, giveUp := context.WithCancel(t.Context())
	questions := map[string]int64{"one": question, "another": question, "a stale one": question - 1}
	results := map[string]chan error{}
	for feedback, seq := range questions {
		result := make(chan error, 1)
		results[feedback] = result
		go func() { result <- folder.LeaveVerdict(leaving, event.Verdict{Feedback: feedback, Question: seq}) }()
	}
	left := func() int {
		names, _ := fs.Glob(os.DirFS(string(folder)), verdictPrefix+"*")
		return len(names)
	}
	if !flowtest.Eventually(func() bool { return left() == len(questions) }) {
		t.Fatalf("%d verdicts wait, want %d", left(), len(questions))
	}

	taken := folder.AwaitVerdict(t.Context(), question).Feedback
	giveUp()
	for feedback, result := range results {
		if err := <-result; (err == nil) != (feedback == taken) {
			t.Errorf("%q was taken, and leaving %q gave %v", taken, feedback, err)
		}
	}
	if questions[taken] != question || left() != 0 {
		t.Errorf("%q was taken, and %d are left", taken, left())
	}
}
