// Package flowtest builds the real flow executable for tests, and watches processes for them.
package flowtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const module = "github.com/flow/flow/"

// Main is a TestMain that first builds cmd/flow, and the other packages of this
// module that it is given, into a folder at the front of PATH, which is also FLOW_PLUGIN_PATH.
func Main(m *testing.M, others ...string) int {
	bin, err := os.MkdirTemp("", "flow-bin-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(bin)
	args := []string{"build", "-race=" + strconv.FormatBool(underRace()), "-o", bin, module + "cmd/flow"}
	for _, other := range others {
		args = append(args, module+other)
	}
	output, err := exec.CommandContext(context.Background(), "go", args...).CombinedOutput()
	err = errors.Join(err, os.Setenv("PATH", bin+":"+os.Getenv("PATH")), os.Setenv("FLOW_PLUGIN_PATH", bin))
	if err != nil {
		fmt.Fprintf(os.Stderr, "cannot build flow: %v\n%s", err, output)
		return 1
	}
	// A program inherits a signal that is ignored, as under nohup, but not one that is caught.
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
	return m.Run()
}

// underRace says whether the test has the race detector. A flow that has it too fails its test on a race.
func underRace() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Bin returns the folder that Main has built into.
func Bin() string { return filepath.SplitList(os.Getenv("PATH"))[0] }

// Eventually polls a condition. It gives up only after a time that no healthy machine needs.
func Eventually(condition func() bool) bool {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

// Alive says whether a process runs. A zombie does not.
func Alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}
