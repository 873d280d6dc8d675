package keeper

import (
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestAMarkIsSeenThroughAnExec(t *testing.T) {
	const again = `exec sh -c "$0" "$0"`
	cmd := exec.CommandContext(t.Context(), "sh", "-c", again, again)
	// The variables take several reads, and the shell may pass them on in any order.
	padding := strings.Repeat("x", 4096)
	cmd.Env = []string{"PATH=/usr/bin:/bin", "A=" + padding, "MARK=1", "Z=" + padding}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for look := range 500 {
		if !hasVariable(cmd.Process.Pid, "MARK=1") {
			t.Fatalf("look %d missed the mark", look)
		}
	}
}

func TestAProcessWithoutVariablesIsNotTakenToBeInAnExec(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "sleep", "60")
	cmd.Env = []string{}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	// Start returns before the kernel has finished the exec.
	if hasVariable(cmd.Process.Pid, "MARK=1") {
		t.Error("found a mark")
	}
	if !isWholeEnvironment(cmd.Process.Pid, nil) {
		t.Error("every look at it would wait")
	}
}

func TestAKeepersUnmarkedChildIsItsOrphan(t *testing.T) {
	keeper := exec.CommandContext(t.Context(), "setsid", "sh", "-c", "sleep 60 >/dev/null 2>&1 & echo $!")
	output, err := keeper.Output()
	if err != nil {
		t.Fatal(err)
	}
	child, err := strconv.Atoi(strings.TrimSpace(string(output)))
	if err != nil {
		t.Fatal(err)
	}
	defer send(child, syscall.SIGKILL)
	if found := orphansOf(keeper.Process.Pid, "NO_SUCH_MARK=1")(); len(found) != 1 || found[0].pid != child {
		t.Errorf("found %v, want %d", found, child)
	}
}
