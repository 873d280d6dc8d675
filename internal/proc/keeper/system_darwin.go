package keeper

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// adoptsOrphans is false because macOS has no subreaper.
const adoptsOrphans = false

func becomeKeeper() error { return nil }

func programAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// tagsOn finds none, because macOS does not show another process's limits.
func tagsOn(int) []tag { return nil }

// exitsSoon is of no use here, where even a quick program needs a scan for what it has left.
func exitsSoon(int) bool { return false }

// A family is all that a job has started, as far as process groups and the
// marker show it. Commands that make their own group register it in a file.
type family struct {
	mark string
	file *os.File // It is nil if it could not be made. Polling then still finds most groups.
	done chan struct{}

	mu     sync.Mutex
	groups map[int]bool
	read   int // This many bytes of the file have been read into groups.
}

func newFamily(j *Job) *family {
	f := &family{mark: j.Env[len(j.Env)-1] + "\x00", groups: map[int]bool{}, done: make(chan struct{})}
	if file, err := os.CreateTemp("", "flow-groups-"); err == nil {
		f.file = file
		j.Env = append([]string{"FLOW_GROUPS_FILE=" + file.Name()}, withoutVariable(j.Env, "FLOW_GROUPS_FILE")...)
	}
	go func() {
		for {
			select {
			case <-f.done:
				return
			case <-time.After(time.Second):
				f.refresh(func(process) bool { return false })
			}
		}
	}()
	return f
}

func withoutVariable(env []string, name string) []string {
	return slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}

func (f *family) add(group int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.groups[group] = true
}

func (f *family) close() {
	close(f.done)
	if f.file != nil {
		f.file.Close()
		os.Remove(f.file.Name())
	}
}

func (f *family) members() []process {
	return f.refresh(func(p process) bool { return hasVariable(p.pid, f.mark) })
}

// refresh forgets the groups that are empty, since their ids may be given to strangers.
func (f *family) refresh(alsoRoot func(process) bool) []process {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readRegistered()
	self := os.Getpid()
	members := descendants(processTable(), func(p process) bool {
		return p.pid != self && (p.parent == self || f.groups[p.group] || alsoRoot(p))
	})
	clear(f.groups)
	for _, p := range members {
		f.groups[p.group] = true
	}
	return members
}

func (f *family) readRegistered() {
	if f.file == nil {
		return
	}
	data, _ := os.ReadFile(f.file.Name())
	for line := range bytes.Lines(data[min(f.read, len(data)):]) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break
		}
		f.read += len(line)
		if group, err := strconv.Atoi(string(bytes.TrimSpace(line))); err == nil && group > 1 {
			f.groups[group] = true
		}
	}
}

func processTable() []process {
	const zombie = 5 // SZOMB in sys/proc.h
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	var table []process
	for _, p := range processes {
		if p.Proc.P_stat != zombie {
			table = append(table, process{
				identity: identity{pid: int(p.Proc.P_pid), started: p.Proc.P_starttime.Nano()},
				parent:   int(p.Eproc.Ppid),
				group:    int(p.Eproc.Pgid),
				name:     unix.ByteSliceToString(p.Proc.P_comm[:]),
			})
		}
	}
	return table
}

// hasVariable is always false for Apple's own programs, which hide their environment.
func hasVariable(pid int, prefix string) bool {
	arguments, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(arguments, []byte("\x00"+prefix))
}
