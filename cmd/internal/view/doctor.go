package view

import (
	"cmp"
	"strings"

	"github.com/flow/flow/host"
)

// Diagnoses prints what flow doctor found.
func (o *Output) Diagnoses(diagnoses []host.Diagnosis) error {
	if o.JSON {
		return Document(o, diagnoses)
	}
	var lines []line
	for _, d := range diagnoses {
		lines = append(lines, diagnosisLines(d, o.stdout.width())...)
	}
	return o.stdout.print(lines...)
}

func diagnosisLines(d host.Diagnosis, width int) []line {
	mark := span{"✓ ", green}
	if !d.Ready {
		mark = span{"✗ ", red}
	}
	var origin string
	if d.Version != "" {
		origin = "plugin " + d.Version + ", " + cmp.Or(d.Path, "bundled")
	}
	lines := []line{{mark, {d.Name + "  ", bold}, {origin, faint}}}
	add := func(text string, s style) { lines = append(lines, wrap(text, detailIndent, s, width)...) }
	either := func(condition bool, yes, no string) string {
		if condition {
			return yes
		}
		return no
	}

	tool := either(d.ToolVersion != "", d.Tool+" "+d.ToolVersion, "")
	switch {
	case !d.Ready:
		add(dotted(tool, strings.TrimPrefix(d.Problem, "plugin "+d.Name+": ")), plain)
		if d.Remedy != "" {
			lines = append(lines, line{{detailIndent + d.Remedy, yellow}}) // unwrapped, for pasting
		}
	case d.Tool == "":
		add(dotted("what it needs is checked with each workflow", sandboxText(d)), plain)
	case d.Kind == "producer":
		add(tool, plain)
	default:
		add(dotted(tool, "signed in", d.Model), plain)
		add(dotted(either(d.Priced, "reports its cost", "needs a price for a budget in dollars"), sandboxText(d)), plain)
	}
	for _, warning := range d.Warnings {
		add(warning, yellow)
	}
	return lines
}

func sandboxText(d host.Diagnosis) string {
	switch {
	case d.Kind == "producer":
		return ""
	case !d.Sandboxed:
		return "no sandbox"
	case d.Sandbox == "own":
		return "its own sandbox"
	}
	return "flow's sandbox (" + d.Sandbox + ")"
}
