package keeper

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"
)

// processTable passes over processes that vanish while it reads.
func processTable() []process {
	folders, _ := os.ReadDir("/proc")
	var table []process
	for _, folder := range folders {
		pid, err := strconv.Atoi(folder.Name())
		if err != nil {
			continue
		}
		status := statusOf(pid)
		// A process whose first thread has exited looks like a zombie while the others run.
		if len(status) == 0 || status.text(stateField) == "Z" && status.number(threadsField) == 1 {
			continue
		}
		table = append(table, process{
			identity: identity{pid: pid, started: status.number(startedField)},
			parent:   int(status.number(parentField)),
			group:    int(status.number(groupField)),
			name:     status.text(nameField),
		})
	}
	return table
}

// hasVariable looks again at a process that is in the middle of an exec, which hides some or all of its variables.
func hasVariable(pid int, prefix string) bool {
	for range time.Second / pollInterval {
		environment, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
		if bytes.HasPrefix(environment, []byte(prefix)) || bytes.Contains(environment, []byte("\x00"+prefix)) {
			return true
		}
		if err != nil || isWholeEnvironment(pid, environment) {
			break
		}
		time.Sleep(pollInterval)
	}
	return false
}

// isWholeEnvironment says whether what was just read is all the variables that a process has.
func isWholeEnvironment(pid int, environment []byte) bool {
	status := statusOf(pid)
	if status.number(memoryField) == 0 {
		return true // it has ended, or is the kernel's
	}
	// An exec sets the address of the code last. Until then the variables' end may equal their start.
	size := status.number(environmentEndField) - status.number(environmentStartField)
	return status.number(codeStartField) != 0 && size == int64(len(environment))
}

// A status is the fields of /proc/PID/stat from the name on. A process that has vanished has none.
type status []string

// The fields, numbered as in proc(5).
const (
	nameField             = 2
	stateField            = 3
	parentField           = 4
	groupField            = 5
	threadsField          = 20
	startedField          = 22
	memoryField           = 23
	codeStartField        = 26
	environmentStartField = 50
	environmentEndField   = 51
)

func statusOf(pid int) status {
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name is in brackets, and may hold anything.
	from, to := bytes.IndexByte(line, '('), bytes.LastIndexByte(line, ')')
	if from < 0 || to < from {
		return nil
	}
	return append(status{string(line[from+1 : to])}, strings.Fields(string(line[to+1:]))...)
}

func (s status) text(field int) string {
	if field-nameField >= len(s) {
		return ""
	}
	return s[field-nameField]
}

func (s status) number(field int) int64 {
	number, _ := strconv.ParseInt(s.text(field), 10, 64)
	return number
}
