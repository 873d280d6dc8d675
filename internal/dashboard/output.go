package dashboard

import (
	"regexp"
	"strings"
	"sync"

	"github.com/flow/flow/internal/failures"
	"github.com/flow/flow/internal/words"
)

var (
	toLineStart   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[01]?G`) })
	terminalCodes = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|\x1b\][^\a\x1b\n]*(?:\a|\x1b\\)`)
	})
)

// asOnTerminal returns what a program's output leaves on a screen: no codes, and of a progress bar its last state.
func asOnTerminal(output string) string {
	if strings.Contains(output, "\x1b") {
		output = terminalCodes().ReplaceAllString(toLineStart().ReplaceAllString(output, "\r"), "")
	}
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	return words.Spell(strings.Join(lines, "\n"))
}

// A failureView is the report of a failure, laid out so that it opens at what has failed.
type failureView struct {
	Heading     string // its first line, if some after that are folded
	Folded      string
	FoldedLines int
	Lines       []outputLine
}

type outputLine struct {
	Text    string
	Failing bool
}

func newFailureView(report string) (view failureView) {
	const fewestFolded = 4
	lines := strings.Split(strings.TrimRight(asOnTerminal(report), "\n"), "\n")
	for _, line := range lines {
		view.Lines = append(view.Lines, outputLine{Text: line})
	}
	failing, start := failures.Locate(lines[1:]) // the first line only says that something has failed
	for _, i := range failing {
		view.Lines[1+i].Failing = true
	}
	if start >= fewestFolded {
		view.Heading, view.Folded, view.FoldedLines = lines[0], strings.Join(lines[1:1+start], "\n"), start
		view.Lines = view.Lines[1+start:]
	}
	return view
}
