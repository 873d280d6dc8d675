package keeper

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptsOrphans says that a keeper without children has no descendants.
const adoptsOrphans = true

func becomeKeeper() error {
	// Under its own name a keeper outlives "killall -9 flow", and cleans up after it.
	_ = os.WriteFile("/proc/self/comm", []byte("keeper"), 0)
	tagOf(os.Getenv(MarkVariable), os.Getpid()).applyToSelf()
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// programAttributes have a program told to end if its keeper is killed. Nobody comes back for
// the plugins of a run that did not exist yet, and an agent should not go on spending until a resume.
// The signal follows the thread that forks, which lives at least as long as the program.
func programAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}

// exitsSoon waits a moment for a child to exit, and leaves it to be collected.
func exitsSoon(pid int) bool {
	const milliseconds = 5
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return false
	}
	defer unix.Close(process)
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(process), Events: unix.POLLIN}}, milliseconds)
	return ready > 0
}

// A family is all that a job has started. A subreaper need not track it.
type family struct{}

func newFamily(*Job) family { return family{} }
func (family) add(int)      {}
func (family) close()       {}

func (family) members() []process {
	self := os.Getpid()
	return descendants(processTable(), func(p process) bool { return p.parent == self })
}
