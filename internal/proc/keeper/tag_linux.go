package keeper

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// applyToSelf puts the tag into two soft resource limits, which survive fork, exec, setsid and setuid. They hold
// nothing back: Linux ignores the one on file locks, and a tag is over 100,000 years of real-time CPU.
//
// A run inside a run replaces the first and leaves the second, so that both runs find its processes.
// Under a lower hard limit the tag does not fit, and the owner's variable has to do.
func (t tag) applyToSelf() {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_LOCKS, &limit) == nil {
		_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: uint64(t), Max: limit.Max})
	}
	if unix.Getrlimit(unix.RLIMIT_RTTIME, &limit) == nil && limit.Cur == unix.RLIM_INFINITY {
		_ = unix.Setrlimit(unix.RLIMIT_RTTIME, &unix.Rlimit{Cur: uint64(t), Max: limit.Max})
	}
}

// tagsOn reads a file that, unlike a process's variables, stays readable when the process changes its user.
func tagsOn(pid int) (tags []tag) {
	limits, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/limits")
	for _, name := range []string{"Max file locks", "Max realtime timeout"} {
		_, rest, _ := strings.Cut(string(limits), name)
		soft, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
		if number, err := strconv.ParseUint(soft, 10, 64); err == nil {
			tags = append(tags, tag(number))
		}
	}
	return tags
}
