package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/flowtest"
)

// A workflow that uses no agent can still print an agent's key.
func TestEveryBundledCredentialIsRedacted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const workflow = `workflow "w" { result = stage.a.stdout }` + "\n" + `code "a" { run = ["env"] }`
	if err := os.WriteFile(filepath.Join(dir, "w.hcl"), []byte(workflow), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(filepath.Join(flowtest.Bin(), "flow"), "run", "w.hcl")
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=/usr/bin:/bin"}
	for _, plugin := range bundled {
		for _, variable := range plugin.Describe().Variables {
			if variable.Credential {
				cmd.Env = append(cmd.Env, variable.Name+"=made-up-7-"+variable.Name)
			}
		}
	}
	output, err := cmd.Output()
	if err != nil || strings.Contains(string(output), "made-up") || !strings.Contains(string(output), "[redacted:") {
		t.Errorf("the run printed %s, %v", output, err)
	}
}
