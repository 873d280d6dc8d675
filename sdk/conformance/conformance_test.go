package conformance_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/flow/flow/internal/testing/flowtest"
	"github.com/flow/flow/sdk/conformance"
)

func TestMain(m *testing.M) {
	os.Exit(flowtest.Main(m, "internal/testing/flowtest/flow-plugin-faulty"))
}

// outcomes returns the names of the rules by how they went.
func outcomes(t *testing.T, live bool, env ...string) map[conformance.Outcome][]string {
	t.Helper()
	rules := map[conformance.Outcome][]string{}
	options := conformance.Options{Live: live, Env: append([]string{"PATH=/usr/bin:/bin"}, env...)}
	argv := []string{filepath.Join(flowtest.Bin(), "flow-plugin-faulty")}
	err := conformance.Check(t.Context(), argv, options, func(r conformance.Result) {
		if rules[r.Outcome] = append(rules[r.Outcome], r.Rule); r.Outcome != conformance.Passed && r.Reason == "" {
			t.Errorf("%s is %s without a reason", r.Rule, r.Outcome)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

// faults has, by kind, the rule that must catch each fault of flow-plugin-faulty.
var faults = map[string]map[string]string{
	"runtime": {
		"handshake": "handshake", "description": "description", "versions": "versions", "check": "check",
		"missing tool": "missing tool", "unknown options": "unknown options",
		"two endings": "one ending", "no ending": "one ending", "large request": "large request",
		"working directory": "working directory", "conversations": "conversations",
		"lost conversation": "lost conversation", "typed output": "typed output", "images": "images",
		"running tokens": "cost per call", "running cost": "cost per call", "stopping": "stopping", "secrets": "secrets",
		"signs of life": "signs of life", "undeclared cost": "cost per call", "undeclared tokens": "cost per call",
	},
	"producer": {
		"recipes": "recipes", "artifact absent": "artifacts", "artifact outside": "artifacts", "media type": "artifacts",
		"size": "artifacts", "untouched project": "untouched project", "stale dependency": "changed source",
		"unreported dependency": "changed source", "bad project": "bad project",
	},
}

func TestEachFaultIsCaughtByItsRule(t *testing.T) {
	for kind, rules := range faults {
		for fault, rule := range rules {
			t.Run(fault, func(t *testing.T) {
				t.Parallel()
				// Other rules may fail in its wake, but none before it.
				failed := outcomes(t, true, "KIND="+kind, "FAULT="+fault)[conformance.Failed]
				if slices.Index(failed, rule) != 0 {
					t.Errorf("the failed rules are %q", failed)
				}
			})
		}
	}
}

func TestWithoutAFaultEveryRulePassesAndEachHasAFault(t *testing.T) {
	t.Parallel()
	caught := map[string]bool{}
	for _, rules := range faults {
		for _, rule := range rules {
			caught[rule] = true
		}
	}
	for kind := range faults {
		got := outcomes(t, true, "KIND="+kind)
		if len(got) != 1 || slices.ContainsFunc(got[conformance.Passed], func(rule string) bool { return !caught[rule] }) {
			t.Errorf("%s: %q", kind, got)
		}
	}
}

func TestNoCallIsMadeUnlessLive(t *testing.T) {
	t.Parallel()
	got := outcomes(t, false, "FAULT=panics") // as it would in any call
	if got[conformance.Failed] != nil || !slices.Contains(got[conformance.Skipped], "one ending") {
		t.Errorf("%q", got)
	}
}
