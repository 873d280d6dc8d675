package host

import (
	"context"
	"sync"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/journal"
	"github.com/flow/flow/host/workflow"
)

// An Index lists a history again and again, and reads only what has changed. It is safe for concurrent use.
type Index struct {
	history History

	mu      sync.Mutex
	watches map[journal.Folder]*journal.Watch
}

// Index returns an index that has read nothing yet.
func (h History) Index() *Index { return &Index{history: h} }

// List is [History.List] for all directories, but leaves large values in their files.
func (x *Index) List() (runs []event.Summary, damaged []*UnreadableError, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	var adding sync.Mutex
	known := x.watches
	x.watches = make(map[journal.Folder]*journal.Watch, len(known))
	return x.history.list("", func(folder journal.Folder) (event.Summary, error) {
		watch := known[folder]
		if watch == nil {
			watch = &journal.Watch{Folder: folder}
		}
		adding.Lock()
		x.watches[folder] = watch
		adding.Unlock()
		return watch.Summary()
	})
}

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

// Tell gives a verdict to a run that [Answer] refuses because it is asking in another
// process, which goes on with it. question is the number of the question's event.
func (h History) Tell(ctx context.Context, id string, question int64, verdict event.Verdict) error {
	folder, err := h.folder(id)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return folder.LeaveVerdict(ctx, question, verdict)
}
