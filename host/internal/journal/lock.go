package journal

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// ErrLocked means that another process is running the run.
var ErrLocked = errors.New("the run is running")

// acquire takes the operating system's lock on the run, which dies with this process.
func (f Folder) acquire() (*os.File, error) {
	lock, err := os.OpenFile(f.Join(lockFile), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// Readers hold a shared lock for a moment, and must not be taken for a run.
	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(time.Millisecond) {
		err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return lock, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			if err = ErrLocked; !f.Locked() && time.Now().Before(deadline) {
				continue
			}
		}
		lock.Close()
		return nil, err
	}
}

// Locked says whether some process is running the run.
func (f Folder) Locked() bool {
	lock, err := os.Open(f.Join(lockFile))
	if err != nil {
		return false
	}
	defer release(lock)
	return errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// release unlocks before it closes, because a child that is being started may still share the file.
func release(lock *os.File) {
	_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_UN)
	lock.Close()
}
