package view

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/rivo/uniseg"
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

type span struct {
	text  string
	style style
}

// A line is styled text. Rendering cleans it, so it may hold anything.
type line []span

func (l line) render(coloured bool) string {
	var out strings.Builder
	for _, s := range l {
		if text := oneLine(s.text); coloured && s.style != plain && text != "" {
			out.WriteString("\x1b[" + string(s.style) + "m" + text + "\x1b[0m")
		} else {
			out.WriteString(text)
		}
	}
	return strings.TrimRight(out.String(), " ")
}

func (l line) width() int { return uniseg.StringWidth(l.render(false)) }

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
	for paragraph := range strings.SplitSeq(clean(text), "\n") {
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

var colourCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*[mK]") })

// isControl includes the marks that make text run backwards.
func isControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// clean drops colour codes, and spells out every other control character but newline and tab.
func clean(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colourCodes().ReplaceAllString(text, "")
	}
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if isControl(r) && r != '\n' && r != '\t' {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func oneLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(clean(text), "\n", " "), "\t", "  ")
}

func duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return clock(d)
}

func milliseconds(ms int64) string { return duration(time.Duration(ms) * time.Millisecond) }

// clock counts whole seconds, which is calmer to watch.
func clock(d time.Duration) string {
	switch seconds := int(d.Seconds()); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", seconds)
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

// dollars shows small amounts in more detail, so that they do not look free.
func dollars(amount float64) string {
	if amount > 0 && amount < 0.1 {
		text := fmt.Sprintf("$%.4f", max(amount, 0.0001))
		return strings.TrimSuffix(strings.TrimSuffix(text, "0"), "0")
	}
	return fmt.Sprintf("$%.2f", amount)
}

func plural(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "s"):
		return fmt.Sprintf("%d %ses", n, noun)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// dotted joins the parts that are not empty.
func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}
