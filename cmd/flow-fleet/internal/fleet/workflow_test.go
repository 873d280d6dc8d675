package fleet

import (
	"log/slog"
	"testing"

	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// The history is from "temporal workflow show -o json", of a run that was stopped in the queue, resumed, rejected,
// stopped at work, resumed and approved. Users have such runs in flight, so it must never be recorded again.
func TestARunInFlightOutlivesAnUpgrade(t *testing.T) {
	replayer := worker.NewWorkflowReplayer()
	replayer.RegisterWorkflowWithOptions(conduct, workflow.RegisterOptions{Name: runWorkflow})
	logger := log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	if err := replayer.ReplayWorkflowHistoryFromJSONFile(logger, "testdata/history-1.json"); err != nil {
		t.Error(err)
	}
}
