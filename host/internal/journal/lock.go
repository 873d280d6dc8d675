package journal

import (
	"errors"
	"os"
	"syscall"
)

// ErrLocked means that another process is running the run.
var ErrLocked = errors.New("the run is running")

// acquire takes the operating system's lock on the run, which dies with this process.
func (f Folder) acquire() (*os.File, error) {
	lock, err := os.OpenFile(f.Join(lockFile), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		lock.Close()
		return nil, err
	}
	return lock, nil
}

// release unlocks before it closes, because a child that is being started may still share the file.
func release(lock *os.File) {
	_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_UN)
	lock.Close()
}
