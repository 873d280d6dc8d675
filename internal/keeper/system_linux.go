package keeper

import (
	"bytes"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// adoptsOrphans says that a keeper without children has no descendants.
const adoptsOrphans = true

func becomeKeeper() error {
	// Under its own name a keeper outlives "killall -9 flow", and cleans up after it.
	_ = os.WriteFile("/proc/self/comm", []byte("keeper"), 0)
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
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

func (family) members() []int {
	self := os.Getpid()
	return pidsOf(descendants(processTable(), func(p entry) bool { return p.parent == self }))
}

// processTable passes over processes that vanish while it reads.
func processTable() []entry {
	folders, _ := os.ReadDir("/proc")
	var table []entry
	for _, folder := range folders {
		pid, err := strconv.Atoi(folder.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + folder.Name() + "/stat")
		// The fields after the name, which may hold anything: state, parent, group, ...
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		const threadsField = 17
		if len(fields) <= threadsField {
			continue
		}
		// A process whose first thread has exited looks like a zombie while the others run.
		if string(fields[0]) == "Z" && string(fields[threadsField]) == "1" {
			continue
		}
		parent, _ := strconv.Atoi(string(fields[1]))
		group, _ := strconv.Atoi(string(fields[2]))
		table = append(table, entry{pid: pid, parent: parent, group: group})
	}
	return table
}

func hasVariable(pid int, prefix string) bool {
	environment := environmentOf("/proc/" + strconv.Itoa(pid))
	return bytes.HasPrefix(environment, []byte(prefix)) || bytes.Contains(environment, []byte("\x00"+prefix))
}

// environmentOf waits for a process that is in the middle of an exec, when it seems to have no variables.
func environmentOf(process string) []byte {
	for range time.Second / pollInterval {
		if environment, err := os.ReadFile(process + "/environ"); err != nil || len(environment) > 0 {
			return environment
		}
		stat, _ := os.ReadFile(process + "/stat")
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		const memory, start, end = 20, 47, 48 // its size, and the addresses of the variables
		if len(fields) <= end || string(fields[memory]) == "0" ||
			string(fields[end]) != "0" && bytes.Equal(fields[start], fields[end]) {
			break // it has ended, is the kernel's, or truly has none
		}
		time.Sleep(pollInterval)
	}
	return nil
}
