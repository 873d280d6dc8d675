package view

import (
	"fmt"
	"math"
	"strings"
)

// A sheet describes one thing in labelled fields and titled sections, and leaves
// out those that are empty. Nothing in it is cut, because agents read it too.
type sheet struct {
	labelWidth int
	lines      []line
}

func (t *sheet) add(lines ...line) { t.lines = append(t.lines, lines...) }

func (t *sheet) field(label, text string) {
	if text != "" {
		t.add(line{{fmt.Sprintf("  %-*s", t.labelWidth, label), faint}, {text, plain}})
	}
}

func (t *sheet) section(title string, tone style, paragraphs ...string) {
	if text := strings.TrimRight(strings.Join(paragraphs, "\n"), "\n"); text != "" {
		t.add(nil, line{{title, tone}})
		t.add(wrap(text, "  ", plain, math.MaxInt)...)
	}
}

func (t *sheet) table(title string, rows []line) {
	if len(rows) > 0 {
		t.add(nil, line{{title, cyan}})
		t.add(table(rows, math.MaxInt)...)
	}
}
