package wrapper_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/flow/flow/internal/proc/sandbox"
	"github.com/flow/flow/internal/proc/wrapper"
)

func TestWrapperOutlastsAnExecutableThatCommandsCanReplace(t *testing.T) {
	work, outside := t.TempDir(), filepath.Join(t.TempDir(), "outside")
	executable := filepath.Join(work, "flow")
	if output, err := exec.Command("cp", os.Args[0], executable).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	program, err := wrapper.Write(&sandbox.Policy{Writable: []string{work}}, t.TempDir(), executable)
	if err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command(program, "ln", "-sf", "/usr/bin/env", executable).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if exec.Command(program, "touch", outside).Run() == nil {
		t.Error("a command has replaced the wrapper")
	}
}
