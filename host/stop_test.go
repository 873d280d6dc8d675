package host_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/filelock"
)

const asksAPerson = `workflow "w" {}
gate "g" { ask = "Go on?" }`

func wantStoppedAtGate(t *testing.T, summary event.Summary) {
	t.Helper()
	if summary.Status != event.Failed || summary.Error != `stopped (late) at stage "g"` {
		t.Errorf("got %s: %s", summary.Status, summary.Error)
	}
}

func TestAStopJustBeforeAQuestionEndsTheRun(t *testing.T) {
	for name, ask := range map[string]func(context.Context, host.Question) *event.Verdict{
		"alone":         nil,
		"with a person": func(context.Context, host.Question) *event.Verdict { return &event.Verdict{Approved: true} },
	} {
		t.Run(name, func(t *testing.T) {
			w, options := load(t, asksAPerson)
			stop := host.StopOptions{Options: options.Options, Reason: "late"}
			options.ID, options.Ask = "r", ask
			options.OnEvent = func(e event.Event) {
				if _, starts := e.Body.(*event.StageStart); starts {
					if _, err := host.Stop(t.Context(), "r", stop); err != nil {
						t.Error(err)
					}
				}
			}
			wantStoppedAtGate(t, wait(t, start(t, w, options)))
		})
	}
}

func TestAStopJustAfterAQuestionEndsTheRun(t *testing.T) {
	w, options := load(t, asksAPerson)
	waiting := wait(t, start(t, w, options))

	// This stands for a process that has recorded its question, and has yet to let go of the run.
	lock, err := filelock.Try(filepath.Join(waiting.Folder, "run.lock"))
	must(t, err)
	go func() {
		defer lock.Release()
		for t.Context().Err() == nil {
			if _, err := os.Stat(filepath.Join(waiting.Folder, "stop.json")); err == nil {
				return
			}
			time.Sleep(time.Millisecond)
		}
	}()
	summary, err := host.Stop(t.Context(), waiting.ID, host.StopOptions{Options: options.Options, Reason: "late"})
	must(t, err)
	wantStoppedAtGate(t, summary)
}
