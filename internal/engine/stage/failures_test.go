package stage

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/internal/tail"
)

func TestReportShowsTheFailure(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ passing, failure string }{
		"go test": {
			"=== RUN   TestError\n--- PASS: TestError (0.00s)\n",
			"    a_test.go:53: got 41, want 42\n--- FAIL: TestSum (0.00s)\n",
		},
		"pytest": {
			"test_a.py::test_error PASSED   [ 12%]\n",
			"_____ test_sum _____\n>       assert total() == 42\nE       assert 41 == 42\n",
		},
		"node": {
			"# Subtest: error\nok 1 - error\n  ---\n  duration_ms: 0.02\n  ...\n",
			"not ok 51 - sum\n  error: |-\n    41 !== 42\n",
		},
		"cargo": {
			"test error ... ok\n",
			"---- sum stdout ----\nthread 'sum' panicked at src/lib.rs:51:23:\n  left: 41\n right: 42\n",
		},
		"logged errors": {"level=error msg=expected\n", "--- FAIL: TestSum (0.00s)\n"},
		"no runner":     {"working\n", "Fatal: the disk is full\n"},
		"a huge line":   {"ok 1\n", "not ok 2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			output := strings.Repeat(c.passing, 2000) + c.failure + strings.Repeat(c.passing, 2000)
			if name == "a huge line" {
				output = strings.Repeat("x", 1<<20) + "\n" + output
			}
			report := reportOf(t, output+"the end\n")
			for _, want := range []string{c.failure, "the end\n", "check.log]"} {
				if !strings.Contains(report, want) || len(report) > 8<<10 {
					t.Errorf("the report is too long, or lacks %q:\n%s", want, report)
				}
			}
		})
	}
}

func TestReportRepeatsNothing(t *testing.T) {
	t.Parallel()
	if got, want := reportOf(t, "FAIL: sum\n"), "exit code 1 from check\nFAIL: sum"; got != want {
		t.Errorf("the report of a short output is %q, not %q", got, want)
	}
	for after := range 30 {
		report := reportOf(t, strings.Repeat("ok 1\n", 30)+"FAIL: sum\n"+strings.Repeat("ok 2\n", after))
		if strings.Count(report, "FAIL: sum") != 1 {
			t.Errorf("with %d lines after it, the failure is not there once:\n%s", after, report)
		}
	}
}

func reportOf(t *testing.T, output string) string {
	t.Helper()
	log, end := filepath.Join(t.TempDir(), "check.log"), &tail.Buffer{Size: 8 << 10}
	if err := os.WriteFile(log, []byte(output), 0o600); err != nil {
		t.Fatal(err)
	}
	_, _ = end.Write([]byte(output))
	return finished{shown: "check", code: 1, output: end.String(), log: log}.report(15)
}
