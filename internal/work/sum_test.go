package work

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Something else changes a file between the visits to a stage, as a formatter would.
func TestSummingUpEachVisitComparesEachOnce(t *testing.T) {
	const visits = 8
	p := newProject(t, t.TempDir(), "touch other; git add .; git commit -qm start")
	tracker, trace := p.track(), filepath.Join(t.TempDir(), "trace")
	tracker.shadow = tracker.shadow.with("GIT_TRACE=" + trace)
	var spans []Span
	var sum Span
	for visit := range visits {
		p.sh("echo more >> other")
		before := p.snapshot(tracker)
		p.sh(fmt.Sprint("echo new > own", visit))
		spans = append(spans, Span{before.Tree, p.snapshot(tracker).Tree})
		var err error
		sum, err = tracker.Sum(spans)
		must(t, err)
	}
	traced, err := os.ReadFile(trace)
	must(t, err)
	if comparisons := strings.Count(string(traced), "git diff-tree"); comparisons != visits {
		t.Errorf("%d visits took %d comparisons", visits, comparisons)
	}
	if changes, err := tracker.Changes(sum.From, sum.To); len(changes) != visits || changes[0].Path != "own0" {
		t.Errorf("the sum has %v, %v", Paths(changes), err)
	}
}
