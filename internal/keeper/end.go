package keeper

import (
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pollInterval = 5 * time.Millisecond
	// killWait is how long a process may outlive SIGKILL before it counts as a survivor.
	killWait = 10 * time.Second
)

// end sends SIGTERM to the processes that find returns, and SIGKILL once grace
// has passed or hurry, if not nil, says so. It goes on until find returns none.
func end(find func() []int, grace time.Duration, hurry func() bool) (ended, survivors int) {
	seen := map[int]bool{}
	killAt := time.Now().Add(grace)
	for {
		pids := find()
		if len(pids) == 0 || time.Since(killAt) > killWait {
			return len(seen) - len(pids), len(pids)
		}
		if hurry != nil && hurry() {
			killAt = time.Now()
		}
		for _, pid := range pids {
			if !time.Now().Before(killAt) {
				send(pid, syscall.SIGKILL)
			} else if !seen[pid] {
				send(pid, syscall.SIGTERM)
			}
			seen[pid] = true
		}
		time.Sleep(pollInterval)
	}
}

// send signals a process, or the group -pid, and wakes it if it is stopped.
// Errors are ignored: the next scan shows who is still there.
func send(pid int, signal syscall.Signal) {
	_ = syscall.Kill(pid, signal)
	_ = syscall.Kill(pid, syscall.SIGCONT)
}

// EndMarked ends the processes with a variable that starts with prefix. It gives the
// keepers among them time to finish, since they also find the processes that have shed it.
func EndMarked(prefix string) (ended, survivors int) {
	return end(markedWith(prefix), 3*leftoverGrace, nil)
}

// EndOrphans kills what a killed keeper has left of a job with this variable, and counts it.
func EndOrphans(keeper int, mark string) int {
	ended, _ := end(orphansOf(keeper, mark), 0, nil)
	return ended
}

// markedWith returns a finder of the processes with a variable that starts with prefix.
func markedWith(prefix string) func() []int {
	return func() []int {
		var pids []int
		for _, p := range processTable() {
			if p.pid != os.Getpid() && hasVariable(p.pid, prefix) {
				pids = append(pids, p.pid)
			}
		}
		return pids
	}
}

// orphansOf returns a finder of what a killed keeper has left. A program that it had only
// forked has no mark yet, but is in its session.
func orphansOf(keeper int, mark string) func() []int {
	return func() []int {
		return pidsOf(slices.DeleteFunc(processTable(), func(p entry) bool {
			session, _ := unix.Getsid(p.pid)
			return p.pid == keeper || session != keeper && !hasVariable(p.pid, mark+"\x00")
		}))
	}
}

// An entry is a living process in the system's table.
type entry struct{ pid, parent, group int }

// descendants returns the processes for which isRoot holds, and all below them.
func descendants(table []entry, isRoot func(entry) bool) []entry {
	children := map[int][]entry{}
	var found []entry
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

func pidsOf(entries []entry) []int {
	pids := make([]int, len(entries))
	for i, p := range entries {
		pids[i] = p.pid
	}
	return pids
}
