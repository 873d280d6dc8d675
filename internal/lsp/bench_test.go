package lsp

import (
	"slices"
	"testing"
	"time"
)

// BenchmarkAnswer compares answers about factory.hcl with flow validate, by turns. Each is timed from a change of the
// text, so nothing is known beforehand, and the check that the change starts in the background competes with it.
func BenchmarkAnswer(b *testing.B) {
	const name, title = "factory.hcl", "stage.spec.output.title"
	for _, c := range []struct{ name, method, text string }{
		{"diagnostics", "", title},
		{"completion", "completion", "stage.spec.output.‸"},
		{"completion_of_stages", "completion", "stage.‸"},
		{"hover", "hover", "stage.spec.output.ti‸tle"},
		{"definition", "definition", "stage.sp‸ec.output.title"},
		{"rename", "rename", "stage.sp‸ec.output.title"},
		{"outline", "documentSymbol", title},
		{"formatting", "formatting", "   " + title},
	} {
		b.Run(c.name, func(b *testing.B) {
			e := newEditor(b, "../../workflows")
			var validations, answers []time.Duration
			for b.Loop() {
				start := time.Now()
				e.must(e.flow("validate", name).Run())
				validations, start = append(validations, time.Since(start)), time.Now()
				at := e.edit(name, title, c.text)
				if at.NewName = "renamed"; c.method == "" {
					e.expect(name)
					answers = append(answers, time.Since(start))
					continue
				}
				answer := ask[any](e, c.method, at)
				answers = append(answers, time.Since(start))
				if list, isList := answer.([]any); answer == nil || isList && len(list) == 0 {
					b.Fatal("the answer is empty")
				}
				e.diagnostics(name)
			}
			median := func(times []time.Duration) float64 {
				return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*median(answers), "ms")
			b.ReportMetric(median(answers)/median(validations), "x-validate")
		})
	}
}
