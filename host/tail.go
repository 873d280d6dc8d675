package host

import (
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/lang/workflow"
)

// A Tail reads one run as it grows. After an error, open another.
type Tail struct{ reader journal.Reader }

// Tail returns a tail that stands before the run's first event.
func (h History) Tail(id string) (*Tail, error) {
	folder, err := h.folder(id)
	return &Tail{journal.Reader{Folder: folder}}, err
}

// Update gives each new event to each, and says how the run now stands. It leaves large values in their files.
func (t *Tail) Update(each func(event.Event)) (event.Summary, error) {
	summary, err := t.reader.Update(each)
	summary.ID = t.reader.Folder.ID()
	return summary, unreadable(t.reader.Folder, err)
}

// Workflow returns the run's copy of its workflow, as a launch names it.
func (t *Tail) Workflow(source event.Source) (*workflow.Workflow, error) {
	snapshot, err := t.reader.Folder.ReadSource(source)
	if err != nil {
		return nil, err
	}
	return workflow.Restore(snapshot)
}

// Log returns the path, in the run's folder, of the log that a stage began between two events, or "".
// It is for a stage that has not ended; one that has, names its log.
func (t *Tail) Log(stage string, first, last int64) string {
	return t.reader.Folder.FindLog(stage, first, last)
}
