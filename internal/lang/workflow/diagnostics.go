package workflow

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

// causedBy gives a problem the error behind it.
func causedBy(err error, d *hcl.Diagnostic) *hcl.Diagnostic {
	d.Extra = err
	return d
}

// An origin adds a problem's source to what else is known of it.
type origin struct {
	source
	of *hcl.Diagnostic
}

func (o origin) UnwrapDiagnosticExtra() any { return o.of.Extra }

// A source is a file's name as the user gave it, and its text.
type source struct {
	name string
	text []byte
}

// errorOf returns nil if there are no problems.
func (s source) errorOf(diags hcl.Diagnostics) error {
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
		if file(d) == s.name { // those from a subflow have their own source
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

func problem(at hcl.Range, summary, detail string, args ...any) *hcl.Diagnostic {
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

// lineAround splits the line that holds a byte offset at that offset.
func (s source) lineAround(offset int) (before, after string) {
	offset = min(offset, len(s.text))
	rest, _, _ := bytes.Cut(s.text[offset:], []byte("\n"))
	return string(s.text[bytes.LastIndexByte(s.text[:offset], '\n')+1 : offset]), string(rest)
}

// excerpt shows the first line of a range, with the range underlined.
func (s source) excerpt(at hcl.Range) string {
	const reach = 100 // bytes on either side
	if at.Filename != s.name {
		return ""
	}
	before, after := s.lineAround(at.Start.Byte)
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

const escapeHint = " If this is meant for a shell or another program, escape it: " +
	"write $${...} for ${...}, and %%{...} for %{...}."

// hintAtEscapes adds to the syntax errors that shell text such as ${X:-y} causes.
func (s source) hintAtEscapes(diags hcl.Diagnostics) {
	for _, d := range diags {
		if d.Subject == nil {
			continue
		}
		before, after := s.lineAround(d.Subject.Start.Byte)
		opened := max(strings.LastIndex(before, "${"), strings.LastIndex(before, "%{"))
		if opened > strings.LastIndex(before, "}") || strings.HasPrefix(after, "${") || strings.HasPrefix(after, "%{") {
			d.Detail, _, _ = strings.Cut(d.Detail, "\n")
			d.Detail += escapeHint
		}
	}
}

// diagnosticsOf returns the problems in an error from a [Scope].
func diagnosticsOf(err error) hcl.Diagnostics {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Diagnostics
	}
	return nil
}

// problems gathers the errors of several evaluations.
type problems struct{ diags hcl.Diagnostics }

// get evaluates an attribute, and keeps any error for later.
func get[T any](p *problems, evaluate func(*Expr) (T, error), e *Expr) T {
	result, err := evaluate(e)
	p.diags = append(p.diags, diagnosticsOf(err)...)
	return result
}

func (p *problems) add(at hcl.Range, summary, detail string, args ...any) {
	p.diags = append(p.diags, problem(at, summary, detail, args...))
}
