package view

import (
	"math"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/flow/flow/internal/words"
)

// A style is the parameter of an SGR escape sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// paint styles text that is clean already.
func (s style) paint(text string, coloured bool) string {
	if !coloured || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

type span struct {
	text  string
	style style
}

// A line is styled text. Rendering cleans it, so it may hold anything.
type line []span

func (l line) render(coloured bool) string {
	var out strings.Builder
	for _, s := range l {
		out.WriteString(s.style.paint(oneLine(s.text), coloured))
	}
	return strings.TrimRight(out.String(), " ")
}

func (l line) width() int { return uniseg.StringWidth(l.render(false)) }

// longestLine bounds a line of text from outside, even where the output has no edge.
const longestLine = 200

// cut shortens a line to a width, and marks the cut.
func (l line) cut(width int) line {
	if width == math.MaxInt || l.width() <= width {
		return l
	}
	var kept line
	room := width - 1
	for _, s := range l {
		text := oneLine(s.text)
		for rest, state := text, -1; rest != ""; {
			end := len(text) - len(rest)
			var columns int
			_, rest, columns, state = uniseg.FirstGraphemeClusterInString(rest, state)
			if room -= columns; room < 0 {
				return append(kept, span{text[:end] + "…", s.style})
			}
		}
		kept = append(kept, s)
	}
	return kept
}

// name leaves room on a narrow screen for what is said about the thing named.
func name(text string, width int, s style) span {
	const room, shortest = 30, 12
	return line{{text, s}}.cut(max(shortest, width-room))[0]
}

// wrap breaks text into indented lines of at most width columns, between words.
func wrap(text, indent string, s style, width int) []line {
	var lines []line
	for paragraph := range strings.SplitSeq(words.Clean(text), "\n") {
		current, columns := indent, len(indent)
		for word := range strings.SplitAfterSeq(oneLine(paragraph), " ") {
			needed := uniseg.StringWidth(strings.TrimSuffix(word, " "))
			if needed > width-columns && strings.TrimSpace(current) != "" {
				lines = append(lines, line{{current, s}})
				current, columns = indent, len(indent)
			}
			current, columns = current+word, columns+needed+1
		}
		lines = append(lines, line{{current, s}})
	}
	return lines
}

// notice wraps a warning, with its mark.
func notice(text string, width int) []line {
	lines := wrap(text, detailIndent, plain, width)
	first := strings.TrimPrefix(lines[0][0].text, detailIndent)
	lines[0] = line{{"  ! ", yellow}, {first, plain}}
	return lines
}

// cells returns a row of a table, and heading the row above the others.
func cells(texts ...string) line   { return styled(plain, texts) }
func heading(texts ...string) line { return styled(faint, texts) }

func styled(s style, texts []string) line {
	row := make(line, len(texts))
	for i, text := range texts {
		row[i] = span{text, s}
	}
	return row
}

// table pads cells into columns.
func table(rows []line, width int) []line {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			row[i].text = oneLine(cell.text)
			widths[i] = max(widths[i], uniseg.StringWidth(row[i].text))
		}
	}
	for r, row := range rows {
		for i, cell := range row[:len(row)-1] {
			row[i].text += strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell.text)+2)
		}
		rows[r] = row.cut(width)
	}
	return rows
}

func oneLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(words.Clean(text), "\n", " "), "\t", "  ")
}

// dotted joins the parts that are not empty.
func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}
