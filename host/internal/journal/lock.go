package journal

import "github.com/flow/flow/internal/filelock"

// ErrLocked means that another process is running the run.
var ErrLocked = filelock.ErrHeld

func (f Folder) acquire() (filelock.Lock, error) { return filelock.Try(f.Join(lockFile)) }

// Locked says whether some process is running the run.
func (f Folder) Locked() bool { return filelock.Held(f.Join(lockFile)) }
