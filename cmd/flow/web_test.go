package main

import (
	"os/exec"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
)

// TestWeb runs the web producer. Its scenarios serve their pages with Python.
func TestWeb(t *testing.T) {
	for _, tool := range []string{"chromium", "python3"} {
		switch _, err := exec.LookPath(tool); {
		case err != nil && agenttest.Required():
			t.Fatalf("apt-get install %s: %v", tool, err)
		case err != nil:
			t.Skipf("apt-get install %s: %v", tool, err)
		}
	}
	runScripts(t, "testdata/web", "claude")
}
