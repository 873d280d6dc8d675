package workflows

import (
	"bytes"
	"testing"
)

// Each workflow has its own copy, since flow init copies only the workflow's own folder.
func TestWorkflowsProtectTheSameFiles(t *testing.T) {
	want, err := Files.ReadFile("fix.d/protected.hcl")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"pull-request.d/protected.hcl", "best-of.d/protected.hcl", "migrate.d/protected.hcl"} {
		if got, err := Files.ReadFile(name); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is not a copy of fix.d/protected.hcl (%v)", name, err)
		}
	}
}
