package web

import (
	"slices"
	"strings"
)

// A kind of problem is also the start of its warning.
type kind string

const (
	exception     kind = "Uncaught exception"
	failedRequest kind = "Failed request"
	consoleError  kind = "Console error"
	stillLoading  kind = "Still loading"
	dialog        kind = "Dismissed a dialog"
	cutOff        kind = "Cut off"
)

// kinds has the gravest first.
func kinds() []kind {
	return []kind{exception, failedRequest, consoleError, stillLoading, dialog, cutOff}
}

// A problem is a way in which a picture may not be the page that was meant.
type problem struct {
	kind kind
	text string
}

// problems are distinct, and bounded however much a page prints.
type problems []problem

func (ps *problems) add(k kind, text string) {
	const mostOfAKind = 100
	if p := (problem{k, oneLine(text)}); !slices.Contains(*ps, p) && ps.count(k) < mostOfAKind {
		*ps = append(*ps, p)
	}
}

func (ps *problems) count(k kind) (n int) {
	for _, p := range *ps {
		if p.kind == k {
			n++
		}
	}
	return n
}

// oneLine bounds a page's text. It cuts between words, since flow could not redact half a secret.
func oneLine(text string) string {
	const longest = 300
	var line strings.Builder
	for word := range strings.FieldsSeq(text) {
		if line.Len()+len(word) > longest {
			line.WriteString("…")
			break
		}
		line.WriteString(word + " ")
	}
	return strings.TrimSpace(line.String())
}
