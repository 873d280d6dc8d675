package fleet

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/host/event"
)

func TestAHeartbeatOnlyCountsTheChanges(t *testing.T) {
	files := slices.Repeat([]event.FileChange{{Path: strings.Repeat("x", 1000)}}, 100)
	whole := event.Summary{Changes: &event.Changes{Count: 500, Files: files}}
	progress := progressOf(whole)
	if sent, err := json.Marshal(progress); err != nil || len(sent) > 1<<10 || progress.Changes.Count != 500 {
		t.Errorf("the heartbeat has %d bytes and counts %d files: %v", len(sent), progress.Changes.Count, err)
	}
	if len(whole.Changes.Files) != len(files) {
		t.Error("the summary itself has lost its files")
	}
}
