package view

import (
	"fmt"
	"math"
	"strings"

	"github.com/flow/flow/internal/plugin/manage"
	"github.com/flow/flow/sdk/conformance"
)

// Plugins prints a table of plugins.
func (o *Output) Plugins(entries []manage.Entry) error {
	if o.JSON {
		return Document(o, entries)
	}
	rows := []line{{{"NAME", faint}, {"VERSION", faint}, {"KIND", faint}, {"FROM", faint}}}
	for _, e := range entries {
		s, from := plain, e.Source
		if e.Origin == manage.Installed {
			from = "installed from " + from
		}
		if !e.Active {
			s, from = faint, from+" (not the default)"
		}
		rows = append(rows, line{{e.Name, s}, {e.Version, s}, {e.Kind, s}, {from, s}})
	}
	var lines []line
	for i, row := range table(rows, math.MaxInt) {
		if lines = append(lines, row); i > 0 && entries[i-1].Problem != "" {
			lines = append(lines, notice(entries[i-1].Problem, o.stdout.width())...)
		}
	}
	return o.stdout.print(lines...)
}

// Installed says what was installed.
func (o *Output) Installed(e manage.Entry) error {
	if o.JSON {
		return Document(o, e)
	}
	lines := []line{{{"✓ ", green}, {fmt.Sprintf("installed the %s %s %s", e.Kind, e.Name, e.Version), plain}}}
	if !e.Active {
		lines = append(lines, notice("a newer version, or one in FLOW_PLUGIN_PATH, comes first", o.stdout.width())...)
	}
	return o.stdout.print(lines...)
}

// Removed says what was removed.
func (o *Output) Removed(name string, versions []string) error {
	if o.JSON {
		return Document(o, struct {
			Name     string   `json:"name"`
			Versions []string `json:"versions"`
		}{name, versions})
	}
	return o.stdout.print(line{{"removed " + name + " " + strings.Join(versions, ", "), plain}})
}

// Rule prints one rule's result as it comes. With JSON, Rules prints them all.
func (o *Output) Rule(r conformance.Result) {
	if o.JSON {
		return
	}
	s := map[conformance.Outcome]style{conformance.Passed: green, conformance.Failed: red, conformance.Skipped: yellow}
	_ = o.stdout.print(line{{fmt.Sprintf("%-9s", r.Outcome), s[r.Outcome]}, {fmt.Sprintf("%-19s", r.Rule), plain},
		{r.Reason, faint}})
}

// Rules closes a check.
func (o *Output) Rules(results []conformance.Result) error {
	if o.JSON {
		return Document(o, results)
	}
	counts := map[conformance.Outcome]int{}
	for _, r := range results {
		counts[r.Outcome]++
	}
	return o.stdout.print(nil, line{{fmt.Sprintf("%d passed, %d failed, %d skipped",
		counts[conformance.Passed], counts[conformance.Failed], counts[conformance.Skipped]), bold}})
}
