// Package failures finds the lines of a program's output that report what has failed.
package failures

import (
	"bufio"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	failureBytes = 6 << 10 // of the lines that are kept
	longestLine  = 300
	linesBefore  = 8 // go test -v prints a test's messages before its verdict
	linesAfter   = 16
)

func pattern(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(alternatives, "|")) })
}

var (
	colour = pattern(`\x1b\[[0-9;]*[A-Za-z]`)
	// A passing line tells of progress or of a test that is fine, whatever words are in the test's name.
	passing = pattern(`^\s*(?:=== [A-Z]+ |--- (?:PASS|SKIP)|PASS\b|ok\s|[✔✓]|# Subtest:|duration_ms:|(?:---|\.\.\.)$)`,
		`\.\.\. (?:ok|ignored)$`, ` (?:PASSED|SKIPPED|XFAIL)\b`)
	// A verdict is how a test runner or a compiler reports a failure.
	verdict = pattern(`\bFAIL(?:ED|URES?)?\b`, `^\s*(?:not ok\b|[✖✗✕●]|\d+\) \S|Failed \S)`,
		`^(?:panic:|fatal error:|E   |ERROR: \w+ \(|_{3,} .+ _{3,}$|---- .+ ----$|error(?:\[\w+\])?:)`,
		`\bpanicked at\b`, `\bAssertion\w*(?:Error| .*failed)`, `[\d)]: (?:fatal )?(?:error|Failure)\b`,
		`^\S+\.go:\d+:\d+: `, `WARNING: DATA RACE`)
	// A complaint may as well be in the log of a test that passes, so complaints get only the room that verdicts leave.
	complaint = pattern(`(?i)error\b|\b(?:fail|fatal|panic)|exception\b|traceback`)
)

// clues are parts of the lines that the patterns match, in lower case. Looking for them first is many times quicker.
var clues = []string{
	"fail", "error", "fatal", "panic", "exception", "traceback", "not ok", "data race", "e   ", "___ ", "---- ",
	") ", ".go:", "✖", "✗", "✕", "●",
}

// Locate returns the indexes of the lines that report failures, and of the line at which a reader should start.
func Locate(lines []string) (failing []int, start int) {
	for _, kind := range []*regexp.Regexp{verdict(), complaint()} {
		for i, line := range lines {
			if hasClue(line) && kind.MatchString(line) && !passing().MatchString(line) {
				failing = append(failing, i)
			}
		}
		if len(failing) > 0 {
			start = failing[0]
			for start > max(0, failing[0]-linesBefore) && !passing().MatchString(lines[start-1]) {
				start--
			}
			break
		}
	}
	return failing, start
}

// In returns the lines of a log that report failures, with those around them. It leaves
// out this many lines at the end, which are shown anyway. Its memory does not grow with the log.
func In(log io.Reader, shownAtEnd int) string {
	var verdicts, complaints passages
	reader, last := bufio.NewReaderSize(log, 64<<10), 0
	for number := 1; ; number++ {
		raw, err := readLine(reader)
		if err != nil {
			break
		}
		if strings.Contains(raw, "\x1b") {
			raw = colour().ReplaceAllString(raw, "")
		}
		l := logLine{number, strings.TrimRight(raw, " \t\r")}
		if l.text == "" {
			continue
		}
		last = number
		isSuspect := !verdicts.isFull && hasClue(l.text)
		verdicts.add(l, isSuspect && verdict().MatchString(l.text))
		if len(verdicts.kept) == 0 && !complaints.isFull {
			complaints.add(l, isSuspect && complaint().MatchString(l.text))
		}
	}
	if len(verdicts.kept) == 0 {
		verdicts = complaints
	}
	return verdicts.upTo(last - shownAtEnd)
}

func hasClue(text string) bool {
	text = strings.ToLower(text)
	for _, clue := range clues {
		if strings.Contains(text, clue) {
			return true
		}
	}
	return false
}

// readLine returns the start of the next line, and skips its rest.
func readLine(reader *bufio.Reader) (string, error) {
	part, more, err := reader.ReadLine()
	line := string(part[:min(len(part), longestLine)])
	if len(part) > longestLine {
		line = strings.ToValidUTF8(line, "") + "…"
	}
	for more && err == nil {
		_, more, _ = reader.ReadLine()
	}
	return line, err
}

type logLine struct {
	number int
	text   string
}

// passages keep the first failures of a log, each with the lines around it.
type passages struct {
	kept   []logLine
	size   int
	isFull bool

	before []logLine // the latest lines that are not kept
	after  int       // how many more lines belong to the latest failure
}

func (p *passages) add(l logLine, isFailure bool) {
	if (isFailure || p.after > 0) && passing().MatchString(l.text) {
		p.after = max(0, p.after-linesAfter/4) // a few in a row mean that the failure is over
		return
	}
	// The second half of the room is for naming further failures.
	hasRoomAround := p.size < failureBytes/2
	switch {
	case isFailure && hasRoomAround:
		p.keep(p.context()...)
		p.keep(l)
		p.before, p.after = p.before[:0], linesAfter
	case isFailure:
		p.keep(l)
	case p.after > 0 && hasRoomAround:
		p.keep(l)
		p.after--
	case hasRoomAround:
		const remembered = 4096 // the verdicts of many subtests can come between a message and its own
		if len(p.before) == 2*remembered {
			p.before = append(p.before[:0], p.before[remembered:]...)
		}
		p.before = append(p.before, l)
	default:
		p.after = 0
	}
}

// context returns the latest lines before a failure that are not about passing tests.
func (p *passages) context() (lines []logLine) {
	for _, l := range slices.Backward(p.before) {
		if len(lines) == linesBefore {
			break
		} else if !passing().MatchString(l.text) {
			lines = append(lines, l)
		}
	}
	slices.Reverse(lines)
	return lines
}

func (p *passages) keep(lines ...logLine) {
	for _, l := range lines {
		if p.isFull = p.isFull || p.size+len(l.text) >= failureBytes; !p.isFull {
			p.kept, p.size = append(p.kept, l), p.size+len(l.text)+1
		}
	}
}

// upTo returns the kept lines that are no later than a line of the log.
func (p *passages) upTo(end int) string {
	var text strings.Builder
	for _, l := range p.kept {
		if l.number <= end {
			text.WriteString(strings.ToValidUTF8(l.text, "\uFFFD") + "\n")
		}
	}
	return text.String()
}
