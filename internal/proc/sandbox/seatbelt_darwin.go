package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Name is what people are told of the sandbox.
const Name = "sandbox-exec"

// Nests is false, since a confined program cannot start sandbox-exec again.
const Nests = false

const launcher = "/usr/bin/sandbox-exec"

// Probe returns an [*UnavailableError] unless programs can be confined here.
var Probe = sync.OnceValue(func() error {
	args := (&Policy{}).seatbeltArgs("/usr/bin/true", nil)
	process, err := os.StartProcess(launcher, args, &os.ProcAttr{})
	if err == nil {
		var state *os.ProcessState
		if state, err = process.Wait(); err == nil && !state.Success() {
			err = fmt.Errorf("it ended with %v", state)
		}
	}
	if err != nil {
		return &UnavailableError{fmt.Sprintf("sandbox-exec does not work: %v", err), "start flow outside any other sandbox"}
	}
	return nil
})

// ForkExec is [syscall.ForkExec] inside the sandbox. The caller calls release once the program has ended.
func (p *Policy) ForkExec(path string, args []string, attr *syscall.ProcAttr) (pid int, release func(), err error) {
	pid, err = syscall.ForkExec(launcher, p.realPaths(attr.Env).seatbeltArgs(path, args[1:]), attr)
	return pid, func() {}, err
}

// Exec is [syscall.Exec] inside the sandbox.
func (p *Policy) Exec(path string, args, env []string) error {
	return syscall.Exec(launcher, p.realPaths(env).seatbeltArgs(path, args[1:]), env)
}

// realPaths follows the links in the policy, since the rules go by real paths, and /tmp and /var are links.
// It adds the file in which commands tell their keeper of the process groups that they make.
func (p *Policy) realPaths(env []string) *Policy {
	paths, followed := slices.Clip(p.Writable), &Policy{AnySocket: p.AnySocket}
	for _, entry := range env {
		if file, found := strings.CutPrefix(entry, "FLOW_GROUPS_FILE="); found {
			paths = append(paths, file)
		}
	}
	for _, path := range paths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			followed.Writable = append(followed.Writable, resolved)
		}
	}
	return followed
}
