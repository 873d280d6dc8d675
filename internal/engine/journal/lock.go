package journal

import (
	"context"
	"time"

	"github.com/flow/flow/internal/filelock"
)

// ErrLocked means that another process is running the run.
var ErrLocked = filelock.ErrHeld

func (f Folder) acquire() (filelock.Lock, error) { return filelock.Try(f.Join(lockFile)) }

// Locked says whether some process is running the run.
func (f Folder) Locked() bool { return filelock.Held(f.Join(lockFile)) }

// Poll waits until it is time to look again at what other processes have done to a folder. It is false once ctx ends.
func Poll(ctx context.Context) bool {
	const interval = 50 * time.Millisecond
	select {
	case <-ctx.Done():
		return false
	case <-time.After(interval):
		return true
	}
}
