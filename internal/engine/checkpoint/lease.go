package checkpoint

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/flow/flow/internal/engine/journal"
)

// A lease is a file whose time says until when the run may have been at work. After a crash,
// that tells the files which the run has changed from those which the user has changed since.
//
// While the run lives it keeps the time a little ahead. If it is killed, its keepers set
// the exact time once they have ended its processes. If the machine fails, the time stays.
type lease struct {
	path string

	mu   sync.Mutex
	stop chan struct{} // nil until it is held
}

const renewal = time.Second

// LeasePath is the file whose time a keeper must set when it outlives its run.
func LeasePath(folder journal.Folder) string { return filepath.Join(folder.CheckpointsDir(), "lease") }

func (l *lease) hold() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stop != nil {
		return nil
	}
	if err := os.WriteFile(l.path, nil, 0o600); err != nil {
		return err
	}
	stop := make(chan struct{})
	l.stop = stop
	l.extend(2 * renewal)
	go func() {
		for ticker := time.NewTicker(renewal); ; {
			select {
			case <-stop:
				return
			case <-ticker.C:
				l.extend(2 * renewal)
			}
		}
	}()
	return nil
}

func (l *lease) extend(by time.Duration) {
	_ = os.Chtimes(l.path, time.Time{}, time.Now().Add(by)) // an earlier time only leaves more changes to the user
}

func (l *lease) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stop != nil {
		close(l.stop)
		l.stop = nil
		l.extend(0)
	}
}

// end returns when a run that is not running was last at work. If that is not known, it is now.
func (l *lease) end() time.Time {
	if info, err := os.Stat(l.path); err == nil {
		return info.ModTime()
	}
	return time.Now()
}
