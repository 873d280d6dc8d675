package keeper

import (
	"errors"
	"syscall"
	"time"
)

const (
	pollInterval = 5 * time.Millisecond
	// killWait is how long a process may outlive SIGKILL before it counts as a survivor.
	killWait = 10 * time.Second
	// refusalWait takes its place for a process that may not be signalled, and can only end by itself.
	refusalWait = time.Second
)

// A Survivor is a process that could not be ended.
type Survivor struct {
	PID  int
	Name string
}

// end sends SIGTERM to the processes that find returns, and SIGKILL once grace has passed
// or killNow, if not nil, says so. It goes on until find returns none, or only survivors.
func end(find func() []process, grace time.Duration, killNow func() bool) (ended int, survivors []Survivor) {
	seen := map[int]bool{}
	killAt := time.Now().Add(grace)
	for {
		found := find()
		if killNow != nil && killNow() {
			killAt = time.Now()
		}
		patience := refusalWait
		for _, p := range found {
			if !time.Now().Before(killAt) {
				if send(p.pid, syscall.SIGKILL) {
					patience = killWait
				}
			} else if !seen[p.pid] {
				send(p.pid, syscall.SIGTERM)
			}
			seen[p.pid] = true
		}
		if len(found) == 0 {
			return len(seen), nil
		}
		overdue := time.Since(killAt) > patience
		time.Sleep(pollInterval)
		if overdue {
			for _, p := range find() {
				survivors = append(survivors, Survivor{PID: p.pid, Name: p.name})
				delete(seen, p.pid)
			}
			return len(seen), survivors
		}
	}
}

// send signals a process, or the group -pid, and wakes it if it is stopped. It says
// whether that was permitted. Other errors are ignored: the next scan shows who is still there.
func send(pid int, signal syscall.Signal) (permitted bool) {
	err := syscall.Kill(pid, signal)
	_ = syscall.Kill(pid, syscall.SIGCONT)
	return !errors.Is(err, syscall.EPERM)
}

// A process is a living one in the system's table.
type process struct {
	identity
	parent, group int
	name          string
}

// An identity tells a process from a later one with the same id.
type identity struct {
	pid     int
	started int64
}

// descendants returns the processes for which isRoot holds, and all below them.
func descendants(table []process, isRoot func(process) bool) []process {
	children := map[int][]process{}
	var found []process
	for _, p := range table {
		if isRoot(p) {
			found = append(found, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
	}
	return found
}
