package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/host/event"
)

// Ending closes a run's progress with its summary on stderr, and prints its result on stdout.
func (o *Output) Ending(summary event.Summary) error {
	_ = o.stderr.print(append([]line{nil}, summaryLines(summary, o.stderr.width())...)...)
	if o.JSON {
		return Document(o, summary)
	}
	return o.result(summary)
}

func (o *Output) result(summary event.Summary) error {
	if summary.Status != event.Succeeded {
		return nil
	}
	present, presented := summary.Present.Text()
	if isTerminal(o.stdout.File) {
		if empty := string(summary.Result.JSON) == "{}"; empty && !presented {
			return nil
		}
		_ = o.stderr.print(nil)
	}
	if !presented {
		return Document(o, summary.Result)
	}
	_, err := fmt.Fprintln(o.stdout, strings.TrimRight(clean(present), "\n"))
	return err
}

func statusMark(status event.Status) span {
	switch status {
	case event.Succeeded:
		return span{"✓ ", green}
	case event.Running:
		return span{"> ", cyan}
	}
	return span{"✗ ", red}
}

func summaryLines(s event.Summary, width int) []line {
	const indent = "  "
	mark := statusMark(s.Status)
	elapsed := "  " + duration(time.Duration(s.ElapsedMS)*time.Millisecond)
	lines := []line{{mark, name(s.Workflow, width, bold), {" " + string(s.Status), mark.style}, {elapsed, faint}}}
	add := func(text string, st style) {
		if text != "" {
			lines = append(lines, wrap(text, indent, st, width)...)
		}
	}
	add(s.Error, plain)
	if s.Calls > 0 {
		tokens := s.Tokens.Input + s.Tokens.CachedInput + s.Tokens.Output
		add(dotted(plural(s.Calls, "agent call"), cost(s), tokenCount(tokens)), faint)
	}
	for _, edge := range slices.Sorted(maps.Keys(s.Corrections)) {
		if c := s.Corrections[edge]; c.Exhausted > 0 {
			add(fmt.Sprintf("%s: %s, then exhausted", edge, plural(c.Count, "correction")), yellow)
		} else if c.Count > 0 {
			add(fmt.Sprintf("%s: %s", edge, plural(c.Count, "correction")), faint)
		}
	}
	lines = append(lines, refusalLines(s.Refusals, width)...)
	return append(lines, line{{indent + s.Folder, faint}})
}

// cost never passes an unknown amount off as zero.
func cost(s event.Summary) string {
	switch {
	case s.UnpricedCalls == 0:
		return dollars(s.CostUSD)
	case s.CostUSD == 0:
		return "cost unknown"
	}
	return fmt.Sprintf("%s + %d unpriced", dollars(s.CostUSD), s.UnpricedCalls)
}

func tokenCount(n int64) string {
	switch {
	case n == 0:
		return ""
	case n < 1_000_000:
		return fmt.Sprintf("%.1fk tokens", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1fM tokens", float64(n)/1e6)
}

func refusalLines(refusals []event.Refusal, width int) []line {
	const mostShown, longest = 5, 200
	var lines []line
	for _, r := range refusals[:min(len(refusals), mostShown)] {
		text := fmt.Sprintf("  %s was refused %s: %s", r.Stage, r.Tool, r.Detail)
		lines = append(lines, line{{text, yellow}}.cut(min(width, longest)))
	}
	if len(refusals) > mostShown {
		lines = append(lines, line{{"  more refusals are in the call records", yellow}})
	}
	return lines
}
