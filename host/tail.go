package host

import (
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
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
