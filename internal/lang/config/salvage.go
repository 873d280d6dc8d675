package config

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Salvage reads as much as it can of a half-written file, and says whether that was all of it. HCL's parser can lose
// the rest of a file to one open quote or bracket, so this parses the blocks and attributes one by one, going by their
// indentation. A value that does not parse becomes an [hclsyntax.ExprSyntaxError]. Only the byte offsets in the
// ranges are right.
func (s Source) Salvage() (body *hclsyntax.Body, whole bool) {
	if body := s.parsePart(0, s.Text); body != nil {
		return body, true
	}
	const deepestBlock = 4
	return s.salvage(0, len(s.Text), deepestBlock), false
}

// parsePart parses text as if it stood at an offset. It returns nil if the text is not valid.
func (s Source) parsePart(offset int, text []byte) *hclsyntax.Body {
	if (Source{s.Name, text}).screen(hclsyntax.LexConfig) != nil {
		return nil
	}
	file, diags := hclsyntax.ParseConfig(text, s.Name, hcl.Pos{Line: 1, Column: 1, Byte: offset})
	if diags.HasErrors() {
		return nil
	}
	return file.Body.(*hclsyntax.Body)
}

// Span returns the range between two offsets, without its lines and columns.
func (s Source) Span(from, to int) hcl.Range {
	return hcl.Range{Filename: s.Name, Start: hcl.Pos{Byte: from}, End: hcl.Pos{Byte: to}}
}

var linePatterns = sync.OnceValue(func() (p struct{ header, assignment, heredoc *regexp.Regexp }) {
	const name = `[\pL_][\pL\pN\pM_-]*`
	p.header = regexp.MustCompile(`^` + name + `(?:[ \t]*"(?:[^"\\\n]|\\.)*"|[ \t]+` + name + `)*[ \t]*\{`)
	p.assignment = regexp.MustCompile(`^(` + name + `)[ \t]*=`)
	p.heredoc = regexp.MustCompile(`<<-?(` + name + `)$`)
	return p
})

func (s Source) salvage(from, to, depth int) *hclsyntax.Body {
	body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}, SrcRange: s.Span(from, to)}
	for lines := s.lines(from, to); len(lines) > 0; {
		count, closed := measureItem(lines)
		start, end := lines[0].start, lines[count-1].end
		lines = lines[count:]
		text := s.Text[start:end]
		if part := s.parsePart(start, slices.Concat(text, []byte("\n"))); part != nil {
			maps.Copy(body.Attributes, part.Attributes)
			body.Blocks = append(body.Blocks, part.Blocks...)
		} else if found := linePatterns().assignment.FindSubmatch(text); found != nil {
			name := string(found[1])
			body.Attributes[name] = &hclsyntax.Attribute{
				Name: name, NameRange: s.Span(start, start+len(name)), SrcRange: s.Span(start, end),
				EqualsRange: s.Span(start+len(found[0])-1, start+len(found[0])),
				Expr:        &hclsyntax.ExprSyntaxError{Placeholder: cty.DynamicVal, SrcRange: s.Span(start+len(found[0]), end)},
			}
		} else if header := linePatterns().header.Find(text); header != nil && depth > 0 {
			body.Blocks = append(body.Blocks, s.salvageBlock(header, start, end, closed, depth)...)
		}
	}
	return body
}

// salvageBlock returns one block, or none if not even its header parses.
func (s Source) salvageBlock(header []byte, start, end int, closed bool, depth int) hclsyntax.Blocks {
	empty := s.parsePart(start, slices.Concat(header, []byte("}\n")))
	if empty == nil {
		return nil
	}
	block, inner := empty.Blocks[0], start+len(header)
	block.CloseBraceRange = s.Span(end, end)
	if brace := bytes.LastIndexByte(s.Text[inner:end], '}'); closed && brace >= 0 {
		block.CloseBraceRange = s.Span(inner+brace, inner+brace+1)
	}
	block.Body = s.salvage(inner, block.CloseBraceRange.Start.Byte, depth-1)
	return empty.Blocks
}

// A line is one line of the source, or several if it starts a heredoc.
type line struct {
	start, end int // It starts after its indentation, and ends before its newline.
	indent     int
	code       []byte // It has no space around it, and leaves out the lines of a heredoc.
}

func (s Source) lines(from, to int) []line {
	var all []line
	last := map[string]int{} // This finds the end of a heredoc that has none, without a search.
	for text := range bytes.SplitSeq(s.Text[from:to], []byte("\n")) {
		indent, code := len(text)-len(bytes.TrimLeft(text, " \t")), bytes.TrimSpace(text)
		last[string(code)] = len(all)
		all, from = append(all, line{from + indent, from + len(text), indent, code}), from+len(text)+1
	}
	var joined []line
	for i := 0; i < len(all); i++ {
		l := all[i]
		if marker := linePatterns().heredoc.FindSubmatch(l.code); marker != nil && last[string(marker[1])] > i {
			i += slices.IndexFunc(all[i:], func(l line) bool { return bytes.Equal(l.code, marker[1]) })
			l.end = all[i].end
		}
		joined = append(joined, l)
	}
	return joined
}

// opens counts the brackets that a line opens, less those that it closes.
func (l line) opens() (count int) {
	if bytes.HasPrefix(l.code, []byte("#")) || bytes.HasPrefix(l.code, []byte("//")) {
		return 0
	}
	for _, c := range l.code {
		switch c {
		case '{', '[', '(':
			count++
		case '}', ']', ')':
			count--
		}
	}
	return count
}

// measureItem counts the lines of the first block or attribute, and says whether they seem to close it.
func measureItem(lines []line) (count int, closed bool) {
	first, patterns := lines[0], linePatterns()
	if first.opens() <= 0 && !patterns.heredoc.Match(first.code) {
		return 1, true
	}
	isBlock := patterns.header.Match(first.code)
	for i, l := range lines {
		switch {
		case i == 0 || l.indent > first.indent || len(l.code) == 0:
		case bytes.ContainsAny(l.code[:1], "}])") && l.opens() < 0:
			return i + 1, true
		case patterns.header.Match(l.code), !isBlock && patterns.assignment.Match(l.code):
			return i, false
		case first.opens() <= 0: // Only a heredoc has led here.
			return i, true
		}
	}
	return len(lines), false
}
