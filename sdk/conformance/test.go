package conformance

import (
	"context"
	"os/exec"
	"path/filepath"
)

// T is the part of *testing.T that Test uses.
type T interface {
	Context() context.Context
	TempDir() string
	Helper()
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Test builds a plugin's main package, such as ".", and fails the test for each rule that the plugin breaks.
func Test(t T, mainPackage string, options Options) []Result {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "plugin")
	// Stamping fails in a checkout that Git cannot read, and this binary is thrown away.
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", binary, mainPackage)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("cannot build %s: %v\n%s", mainPackage, err, output)
	}
	var results []Result
	if err := Check(t.Context(), []string{binary}, options, func(r Result) { results = append(results, r) }); err != nil {
		t.Fatalf("%v", err)
	}
	for _, r := range results {
		if r.Outcome == Failed {
			t.Errorf("%s: %s", r.Rule, r.Reason)
		} else {
			t.Logf("%s: %s %s", r.Rule, r.Outcome, r.Reason)
		}
	}
	return results
}
