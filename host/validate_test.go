package host_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/lang/config"
)

// drawRead draws an expression that reads any stage, and may misspell a field.
func drawRead(t *rapid.T, stages int, inStage bool) string {
	var holders []string
	for i := range stages {
		holders = append(holders, fmt.Sprintf("stage.s%d", i))
	}
	forms := []string{
		`HOLDER.FIELD`,
		`(HOLDER).FIELD`,
		`[for r in [HOLDER] : r.FIELD]`,
		`[HOLDER][*].FIELD`,
		`{ r = HOLDER }.r.FIELD`,
		`[HOLDER][data.n * 0].FIELD`,
		`can(OTHER.ok) ? HOLDER.FIELD : null`,
		`data.n % 2 == 0 ? HOLDER.FIELD : null`,
	}
	if inStage {
		forms = append(forms, `self.FIELD`, `self.visit > 1 ? HOLDER.FIELD : null`, `can(self.ok) ? self.FIELD : null`)
	}
	return strings.NewReplacer(
		"HOLDER", rapid.SampledFrom(holders).Draw(t, "holder"),
		"OTHER", rapid.SampledFrom(holders).Draw(t, "other"),
		"FIELD", rapid.SampledFrom([]string{"ok", "error", "stdout", "accepted", "eror"}).Draw(t, "field"),
	).Replace(rapid.SampledFrom(forms).Draw(t, "form"))
}

// drawReaders draws a graph in which each line that ends in "# read" can be left out.
func drawReaders(t *rapid.T) []string {
	count := rapid.IntRange(2, 6).Draw(t, "stages")
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	name := func(i int) string {
		if i == count {
			return "end"
		}
		return fmt.Sprint("s", i)
	}
	target := func(from int) string { return name(rapid.IntRange(from, count).Draw(t, "target")) }
	condition := func() string { return fmt.Sprintf("data.n %% 3 != %d", rapid.IntRange(0, 3).Draw(t, "remainder")) }
	add(`workflow "random" {`)
	add("result = %s # read", drawRead(t, count, false))
	add("}")
	lines = append(lines, `data "n" { default = 0 }`, `data "a" {}`, `data "b" {}`)
	for i := range count {
		if rapid.Bool().Draw(t, "gate") {
			add(`gate "s%d" {`, i)
			add("accept = alltrue([")
			add("jsonencode(%s) != \"\", # read", drawRead(t, count, true))
			add("])")
		} else {
			add(`code "s%d" {`, i)
			add("timeout = jsonencode(%s) == \"\" ? \"1m\" : \"2m\" # read", drawRead(t, count, true))
		}
		add("next = %q", name(i+1))
		add("set = { n = data.n + 1")
		add("a = %s # read", drawRead(t, count, true))
		add("b = %s # read", drawRead(t, count, true))
		add("}")
		for j := range rapid.IntRange(0, 2).Draw(t, "edges") {
			add(`on "e%d" {`, j)
			add("when = %s", condition())
			add("to = %q", target(0))
			add("max = %d", rapid.IntRange(0, 2).Draw(t, "max"))
			add("exhausted = %q", target(i+1))
			add("}")
		}
		add("}")
	}
	return lines
}

// Reads are drawn blindly, and those that are refused are taken out. What is left must run to its end.
func TestAValidWorkflowReadsOnlyWhatIsThere(t *testing.T) {
	t.Parallel()
	var kept, refused int
	rapid.Check(t, func(rt *rapid.T) {
		lines, path := drawReaders(rt), filepath.Join(t.TempDir(), "w.hcl")
		must(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o644))
		_, err := host.Load(path)
		if refusal, ok := errors.AsType[*config.Error](err); ok {
			for _, d := range refusal.Diagnostics {
				if !slices.Contains([]string{"Unknown field", "Stage may not have run"}, d.Summary) {
					rt.Fatalf("%v", err)
				}
				lines[d.Subject.Start.Line-1] = "# refused"
			}
		}
		text := strings.Join(lines, "\n")
		kept, refused = kept+strings.Count(text, "# read"), refused+strings.Count(text, "# refused")
		w, options := load(t, text)
		if summary := wait(t, start(t, w, options)); summary.Status != event.Succeeded {
			rt.Fatalf("%s\n%s", summary.Error, text)
		}
	})
	if kept*5 < refused || refused*5 < kept {
		t.Errorf("%d reads were kept and %d refused, so little was shown", kept, refused)
	}
}
