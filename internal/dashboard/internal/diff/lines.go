package diff

import (
	"fmt"
	"html/template"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flow/flow/internal/words"
)

// A Line is one of a file's hunks.
type Line struct {
	Kind     string // "added", "removed", "same", or "hunk" for one that is not in the file
	Old, New int    // its numbers before and after the change, or zero
	HTML     template.HTML
}

func kindOf(line string) string {
	switch {
	case strings.HasPrefix(line, "+"):
		return "added"
	case strings.HasPrefix(line, "-"):
		return "removed"
	case strings.HasPrefix(line, "@@"), strings.HasPrefix(line, `\ `):
		return "hunk"
	}
	return "same"
}

// Lines returns those from one index up to another.
func (f *File) Lines(from, to int) []Line {
	if from == to {
		return nil
	}
	language, partners := languageOf(f.Path), partnersIn(f.lines)
	lines := make([]Line, 0, to-from)
	var before, after int
	for i, raw := range f.lines[:to] {
		line := Line{Kind: kindOf(raw)}
		if ranges := strings.Fields(raw[:min(len(raw), 60)]); raw[0] == '@' && len(ranges) > 2 {
			_, _ = fmt.Sscanf(ranges[1], "-%d", &before) // Git has written both
			_, _ = fmt.Sscanf(ranges[2], "+%d", &after)
		}
		if line.Kind == "removed" || line.Kind == "same" {
			line.Old, before = before, before+1
		}
		if line.Kind == "added" || line.Kind == "same" {
			line.New, after = after, after+1
		}
		switch partner, replaces := partners[i]; {
		case i < from:
			continue
		case line.Kind == "hunk":
			line.HTML = template.HTML(escape(raw))
		case replaces:
			line.HTML = render(language.tokens(raw[1:]), difference(raw[1:], f.lines[partner][1:]))
		default:
			line.HTML = render(language.tokens(raw[1:]), span{})
		}
		lines = append(lines, line)
	}
	return lines
}

// partnersIn pairs the lines off, by index, wherever as many are added as were removed just before.
func partnersIn(lines []string) map[int]int {
	partners := map[int]int{}
	skip := func(i int, mark byte) int {
		for i < len(lines) && lines[i][0] == mark {
			i++
		}
		return i
	}
	for removed := 0; removed < len(lines); {
		added := skip(removed, '-')
		end := skip(added, '+')
		for i := 0; end-added == added-removed && added+i < end; i++ {
			partners[removed+i], partners[added+i] = added+i, removed+i
		}
		removed = max(end, removed+1)
	}
	return partners
}

type span struct{ from, to int }

// difference returns the whole words in which a line differs from another, or nothing if the two have little in common.
func difference(line, other string) span {
	shorter, start, end := min(len(line), len(other)), 0, 0
	for start < shorter && line[start] == other[start] {
		start++
	}
	for start > 0 && isWordByte(line[start-1]) {
		start--
	}
	for start+end < shorter && line[len(line)-1-end] == other[len(other)-1-end] {
		end++
	}
	for end > 0 && isWordByte(line[len(line)-end]) {
		end--
	}
	if same := strings.TrimSpace(line[:start] + line[len(line)-end:]); 4*len(same) < len(strings.TrimSpace(line)) {
		return span{}
	}
	return span{start, len(line) - end}
}

// isWordByte holds for every byte of a character beyond ASCII, so that none is cut in two.
func isWordByte(b byte) bool {
	return b >= utf8.RuneSelf || b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

func render(tokens []token, changed span) template.HTML {
	var html strings.Builder
	at := 0
	for _, t := range tokens {
		from := min(max(0, changed.from-at), len(t.text))
		to := min(max(0, changed.to-at), len(t.text))
		text := escape(t.text[:from])
		if from < to {
			text += "<mark>" + escape(t.text[from:to]) + "</mark>"
		}
		if text += escape(t.text[to:]); t.class != "" {
			text = `<span class="` + t.class + `">` + text + "</span>"
		}
		html.WriteString(text)
		at += len(t.text)
	}
	return template.HTML(html.String())
}

// escape spells control characters out, since one of them could hide a change from its reviewer.
func escape(text string) string { return template.HTMLEscapeString(words.Spell(text)) }

// Resembles says whether a text has a hunk of a diff in it.
func Resembles(text string) bool { return strings.Contains("\n"+text, "\n@@ -") }

// Colour returns a diff of any shape as it is written, with its added and removed lines marked.
func Colour(text string) template.HTML {
	var html strings.Builder
	for line := range strings.Lines(text) {
		kind := kindOf(line)
		isHeading := func(start string) bool { return strings.HasPrefix(line, start) }
		if slices.ContainsFunc([]string{"diff --git ", "--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null"}, isHeading) {
			kind = "hunk"
		}
		fmt.Fprintf(&html, `<span data-kind="%s">%s</span>`, kind, escape(line))
	}
	return template.HTML(html.String())
}
