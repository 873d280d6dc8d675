package host_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/state"
)

// drawWorkflow draws stages and edges with little regard for whether they make sense.
func drawWorkflow(t *rapid.T) string {
	count := rapid.IntRange(1, 5).Draw(t, "stages")
	chance := func(label string, in int) bool { return rapid.IntRange(1, in).Draw(t, label) == in }
	stage := func() string { return fmt.Sprintf("s%d", rapid.IntRange(0, count-1).Draw(t, "target")) }
	target := func() string { return rapid.SampledFrom([]string{stage(), stage(), "end"}).Draw(t, "target") }
	condition := func() string {
		return rapid.SampledFrom([]string{
			"true", "false", "self.visit % 2 == 0", "self.visit % 3 != 0", "data.n % 3 == 0", "data.n > 6",
		}).Draw(t, "condition")
	}
	var text strings.Builder
	bound := func() {
		text.WriteString("feedback = \"at ${data.n}\"\n")
		if !chance("unbounded", 8) {
			fmt.Fprintf(&text, "max = %d\n", 3-rapid.IntRange(0, 3).Draw(t, "max"))
			if chance("exhausted", 2) {
				fmt.Fprintf(&text, "exhausted = %q\n", target())
			}
		}
	}

	text.WriteString("workflow \"random\" {}\ndata \"n\" { default = 0 }\ndata \"heard\" {}\n")
	for i := range count {
		kind := rapid.SampledFrom([]string{"gate", "code"}).Draw(t, "kind")
		fmt.Fprintf(&text, "%s \"s%d\" {\nset = { n = data.n + 1, heard = self.feedback }\n", kind, i)
		next := "end"
		if chance("jump", 8) {
			next = target()
		} else if i+1 < count {
			next = fmt.Sprintf("s%d", i+1)
		}
		fmt.Fprintf(&text, "next = %q\n", next)
		if kind == "gate" {
			fmt.Fprintf(&text, "accept = %s\nback_to = %q\n", condition(), stage())
			bound()
		}
		for j := range rapid.IntRange(0, 2).Draw(t, "edges") {
			fmt.Fprintf(&text, "on \"e%d\" {\nwhen = %s\nto = %q\n", j, condition(), target())
			bound()
			text.WriteString("}\n")
		}
		text.WriteString("}\n")
	}
	return text.String()
}

func fold(t testing.TB, events []event.Event) *state.State {
	var s state.State
	for _, e := range events {
		must(t, s.Apply(e))
	}
	return &s
}

// Every accepted workflow ends; its journal folds to its live state; and a crash changes nothing.
func TestRandomGraphs(t *testing.T) {
	t.Parallel()
	var accepted, looped int
	rapid.Check(t, func(rt *rapid.T) {
		text := drawWorkflow(rt)
		path := filepath.Join(t.TempDir(), "w.hcl")
		must(t, os.WriteFile(path, []byte(text), 0o644))
		if _, err := host.Load(path); err != nil {
			if !strings.Contains(err.Error(), "Unbounded cycle") && !strings.Contains(err.Error(), "Unreachable stage") {
				rt.Fatalf("%v\n%s", err, text)
			}
			rt.Skip()
		}
		r := record(t, text) // a run without end fails by the test's timeout
		if accepted++; len(finished(r.events)) > strings.Count(text, "set =") {
			looped++
		}

		history, err := host.OpenHistory(r.options.RunsDir)
		must(t, err)
		var stored []event.Event
		for e, err := range history.Events(r.summary.ID) {
			must(t, err)
			stored = append(stored, e)
		}
		if live, folded := fold(t, r.events), fold(t, stored); !sameJSON(live, folded) {
			rt.Fatalf("live %+v\nfolded %+v\n%s", live, folded, text)
		}

		length := rapid.IntRange(bytes.IndexByte(r.journal, '\n')+1, len(r.journal)-1).Draw(rt, "crash")
		summary, events := r.crashAt(t, length)
		after := r.events[bytes.Count(r.journal[:length], []byte("\n")):]
		if ending(summary) != ending(r.summary) || !slices.Equal(finished(events), finished(after)) {
			rt.Fatalf("after a crash %s\nwithout %s\n%s", ending(summary), ending(r.summary), text)
		}
	})
	if looped*5 < accepted {
		t.Errorf("only %d of %d workflows looped, so little was shown", looped, accepted)
	}
}
