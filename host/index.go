package host

import (
	"sync"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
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
