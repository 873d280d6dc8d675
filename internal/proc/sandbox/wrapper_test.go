package sandbox_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/flow/flow/internal/proc/sandbox"
)

func TestWrapperOutlastsAnExecutableThatCommandsCanReplace(t *testing.T) {
	work, outside := t.TempDir(), filepath.Join(t.TempDir(), "outside")
	executable := filepath.Join(work, "flow")
	if output, err := exec.Command("cp", os.Args[0], executable).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	wrapper, err := (&sandbox.Policy{Writable: []string{work}}).WriteWrapper(t.TempDir(), executable)
	if err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command(wrapper, "ln", "-sf", "/usr/bin/env", executable).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if exec.Command(wrapper, "touch", outside).Run() == nil {
		t.Error("a command has replaced the wrapper")
	}
}
