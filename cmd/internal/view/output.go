// Package view owns all that the flow command prints. Progress and messages go
// to stderr, results to stdout, and no control character from outside to either.
package view

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/plainjson"
	"github.com/flow/flow/internal/words"
)

// An Output is the command's two streams.
type Output struct {
	// JSON makes stdout one JSON document.
	JSON bool

	stdout, stderr *stream
}

// A stream is a file, and whether it may be coloured and redrawn.
type stream struct {
	*os.File
	fancy bool
}

// New returns the output to these files.
func New(stdout, stderr *os.File) *Output {
	noColour := os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb"
	open := func(f *os.File) *stream { return &stream{File: f, fancy: !noColour && isTerminal(f)} }
	return &Output{stdout: open(stdout), stderr: open(stderr)}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// width is in columns. A stream that is not redrawn has no edge.
func (s *stream) width() int {
	if !s.fancy {
		return math.MaxInt
	}
	if columns, _, err := term.GetSize(int(s.Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80
}

func (s *stream) height() int {
	if _, rows, err := term.GetSize(int(s.Fd())); err == nil && rows > 0 {
		return rows
	}
	return 24
}

// print writes whole lines.
func (s *stream) print(lines ...line) error {
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(l.render(s.fancy) + "\n")
	}
	_, err := s.WriteString(text.String())
	return err
}

// Problem says on stderr what went wrong.
func (o *Output) Problem(err error) {
	lines := strings.Split(words.Clean(err.Error()), "\n")
	shown := []line{{{"flow: ", red}, {lines[0], plain}}}
	if _, positioned := errors.AsType[*config.Error](err); positioned {
		shown = nil // editors find a position only at the start of a line
		for _, text := range lines {
			shown = append(shown, diagnosticLine(text))
		}
	} else {
		for _, text := range lines[1:] {
			shown = append(shown, line{{"  " + text, plain}})
		}
	}
	_ = o.stderr.print(shown...) // there is nowhere left to complain
}

func diagnosticLine(text string) line {
	if !strings.HasPrefix(text, " ") {
		return line{{text, bold}}
	}
	if margin, marks, ok := strings.Cut(text, "|"); ok && strings.TrimSpace(margin) == "" {
		return line{{margin + "|", plain}, {marks, red}}
	}
	return line{{text, plain}}
}

// Note says something on stderr, and offers commands.
func (o *Output) Note(text string, commands ...string) {
	lines := []line{{{text, plain}}}
	for _, command := range commands {
		lines = append(lines, line{{"  " + command, bold}})
	}
	_ = o.stderr.print(lines...)
}

// Refusal reports an error after which nothing was started or changed.
func (o *Output) Refusal(err error) {
	o.Problem(err)
	if o.JSON {
		_ = Document(o, struct {
			Error string `json:"error"`
		}{err.Error()})
	}
}

// Document prints a value on stdout as JSON.
func Document[T any](o *Output, value T) error {
	encoded, err := plainjson.Document(value, "  ")
	if err != nil {
		return err
	}
	return writeJSON(o.stdout, string(encoded))
}

// writeJSON escapes the control characters that JSON itself lets through.
func writeJSON(w io.Writer, encoded string) error {
	var safe strings.Builder
	for _, r := range encoded {
		if r >= 0x7f && words.IsControl(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, safe.String())
	return err
}
