package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/funcs"
	"github.com/flow/flow/internal/lang/value"
)

// An Error holds the problems that were found in a workflow, its input or an
// expression. Its text gives each with its file, line and source excerpt.
type Error struct {
	Diagnostics hcl.Diagnostics
}

// ErrUnreadable is found by [errors.Is] in the error of an expression that needs a stored value
// or a file which is too large, damaged, gone from the run's folder, or otherwise cannot be read.
var ErrUnreadable = funcs.ErrUnreadable

// Is reports whether one of the problems comes from a fault such as [ErrUnreadable].
func (e *Error) Is(target error) bool {
	return slices.ContainsFunc(e.Diagnostics, func(d *hcl.Diagnostic) bool { return errors.Is(funcs.FaultOf(d), target) })
}

// An origin adds a problem's source to what else is known of it.
type origin struct {
	Source
	of *hcl.Diagnostic
}

func (o origin) UnwrapDiagnosticExtra() any { return o.of.Extra }

// ErrorOf returns problems as an [*Error], in order and without repeats. It returns nil if there are none.
func (s Source) ErrorOf(diags hcl.Diagnostics) error {
	if !diags.HasErrors() {
		return nil
	}
	offset := func(d *hcl.Diagnostic) int {
		if d.Subject == nil {
			return -1
		}
		return d.Subject.Start.Byte
	}
	file := func(d *hcl.Diagnostic) string { return cmp.Or(d.Subject, &hcl.Range{}).Filename }
	diags = slices.Clone(diags)
	for i, d := range diags {
		if file(d) == s.Name { // Those from a subflow have their own source.
			diags[i] = new(*d)
			diags[i].Extra = origin{s, d}
		}
	}
	order := func(a, b *hcl.Diagnostic) int { return cmp.Or(strings.Compare(file(a), file(b)), offset(a)-offset(b)) }
	slices.SortStableFunc(diags, order)
	diags = slices.CompactFunc(diags, func(a, b *hcl.Diagnostic) bool {
		return order(a, b) == 0 && a.Summary == b.Summary && a.Detail == b.Detail
	})
	return &Error{Diagnostics: diags}
}

// Problem makes a diagnostic. It has no place if the range is empty.
func Problem(at hcl.Range, summary, detail string, args ...any) *hcl.Diagnostic {
	d := &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...)}
	if at.Filename != "" {
		d.Subject = &at
	}
	return d
}

func (e *Error) Error() string {
	const mostShown = 100
	var paragraphs []string
	for _, d := range e.Diagnostics[:min(len(e.Diagnostics), mostShown)] {
		text := d.Summary + "\n"
		if at := d.Subject; at != nil {
			src, _ := d.Extra.(origin)
			text = fmt.Sprintf("%s:%d:%d: %s%s", at.Filename, at.Start.Line, at.Start.Column, text, src.excerpt(*at))
		}
		detail := strings.ToValidUTF8(value.Restore(d.Detail), "\uFFFD")
		paragraphs = append(paragraphs, text+"  "+strings.ReplaceAll(detail, "\n", "\n  "))
	}
	if more := len(e.Diagnostics) - mostShown; more > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("and %d more problems", more))
	}
	return strings.Join(paragraphs, "\n\n")
}

// LineAround splits the line that holds a byte offset at that offset.
func (s Source) LineAround(offset int) (before, after string) {
	offset = min(offset, len(s.Text))
	rest, _, _ := bytes.Cut(s.Text[offset:], []byte("\n"))
	return string(s.Text[bytes.LastIndexByte(s.Text[:offset], '\n')+1 : offset]), string(rest)
}

// excerpt shows the first line of a range, with the range underlined.
func (s Source) excerpt(at hcl.Range) string {
	const reach = 100 // This many bytes are shown on either side.
	if at.Filename != s.Name {
		return ""
	}
	before, after := s.LineAround(at.Start.Byte)
	if len(before) > reach {
		before = "…" + before[len(before)-reach:]
	}
	if len(after) > reach {
		after = after[:reach] + "…"
	}
	marked := after[:min(len(after), max(0, at.End.Byte-at.Start.Byte))]
	printable := func(s string) string { return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\t", "  ") }
	width := func(s string) int { return utf8.RuneCountInString(printable(s)) }
	return fmt.Sprintf("%6d | %s\n       | %s%s\n", at.Start.Line, printable(before+after),
		strings.Repeat(" ", width(before)), strings.Repeat("^", max(1, width(marked))))
}

// DiagnosticsOf returns the problems in an error of this package, or nil for any other error.
func DiagnosticsOf(err error) hcl.Diagnostics {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Diagnostics
	}
	return nil
}

// Problems gathers what is wrong, so that it can be reported all at once.
type Problems struct{ Diagnostics hcl.Diagnostics }

// Add notes a new problem.
func (p *Problems) Add(at hcl.Range, summary, detail string, args ...any) {
	p.Diagnostics = append(p.Diagnostics, Problem(at, summary, detail, args...))
}

// Extend notes problems that were found elsewhere, and says whether there were any.
func (p *Problems) Extend(diags hcl.Diagnostics) (failed bool) {
	p.Diagnostics = append(p.Diagnostics, diags...)
	return diags.HasErrors()
}

// Capital starts a sentence with the text.
func Capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
