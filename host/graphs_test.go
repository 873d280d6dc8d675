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
	"github.com/flow/flow/internal/engine/state"
)

// drawWorkflow draws stages and edges with little regard for whether they make sense.
// Its subflows, up to this depth, go to files in dir.
func drawWorkflow(t *rapid.T, dir string, depth int) string {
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
		if depth > 0 && chance("nested", 3) {
			kind = rapid.SampledFrom([]string{"subflow", "parallel"}).Draw(t, "kind")
		}
		fmt.Fprintf(&text, "%s \"s%d\" {\nset = { n = data.n + 1, heard = self.feedback }\n", kind, i)
		next := "end"
		if chance("jump", 8) {
			next = target()
		} else if i+1 < count {
			next = fmt.Sprintf("s%d", i+1)
		}
		fmt.Fprintf(&text, "next = %q\n", next)
		switch kind {
		case "subflow":
			text.WriteString(drawSubflow(t, dir, depth-1))
		case "parallel":
			fmt.Fprintf(&text, "max_parallel = 1\ncode \"c%d\" { for_each = range(data.n %% 3) }\n", i)
			fmt.Fprintf(&text, "subflow \"f%d\" {\n%s}\n", i, drawSubflow(t, dir, depth-1))
		case "gate":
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

// drawSubflow returns the attributes of a subflow stage whose workflow is a valid one.
func drawSubflow(t *rapid.T, dir string, depth int) string {
	file, err := os.CreateTemp(dir, "*.hcl")
	if err != nil {
		t.Fatal(err)
	}
	file.Close()
	text := "workflow \"plain\" { finally = \"b\" }\ncode \"a\" {}\ncode \"b\" {}\n"
	for _, text := range []string{drawWorkflow(t, dir, depth), text} {
		if err := os.WriteFile(file.Name(), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := host.Load(file.Name()); err == nil {
			break
		}
	}
	return fmt.Sprintf("source = %q\n%s\n", file.Name(), rapid.SampledFrom([]string{
		"", "allow_failure = true", "for_each = range(2)\nmax_parallel = 1",
		"for_each = { a = 1, b = 2 }\nallow_failure = true",
	}).Draw(t, "branches"))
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
	var accepted, looped, nested int
	rapid.Check(t, func(rt *rapid.T) {
		text := drawWorkflow(rt, t.TempDir(), 2)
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
		if bytes.Contains(r.journal, []byte(`"subflow_start"`)) {
			nested++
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
		if ending(summary) != ending(r.summary) || !slices.Equal(byStage(finished(events)), byStage(finished(after))) {
			rt.Fatalf("after a crash %s\nwithout %s\n%s", ending(summary), ending(r.summary), text)
		}
	})
	if looped*5 < accepted || nested*10 < accepted {
		t.Errorf("of %d workflows only %d looped and %d nested, so little was shown", accepted, looped, nested)
	}
}
