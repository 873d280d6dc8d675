package config

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/funcs"
)

// A Source is a file's name as the user gave it, and its text.
type Source struct {
	Name string
	Text []byte
}

// NewSource returns the source of an HCL file with this content.
func NewSource(name string, content []byte) Source { return Source{name, cleanText(content)} }

// cleanText undoes how editors differ. HCL itself keeps a CR inside a heredoc,
// and needs a newline after a heredoc's closing marker.
func cleanText(text []byte) []byte {
	text = bytes.ReplaceAll(WithoutBOM(text), []byte("\r\n"), []byte("\n"))
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	return text
}

// WithoutBOM drops the byte order mark with which some editors start a file.
func WithoutBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\uFEFF")) }

// Parse reads the source as a file of blocks and attributes. The body holds what could be read, and is never nil.
func (s Source) Parse() (*hclsyntax.Body, hcl.Diagnostics) {
	if d := s.screen(hclsyntax.LexConfig); d != nil {
		return &hclsyntax.Body{}, hcl.Diagnostics{d}
	}
	file, diags := hclsyntax.ParseConfig(s.Text, s.Name, hcl.InitialPos)
	s.hintAtEscapes(diags)
	return file.Body.(*hclsyntax.Body), diags
}

// ParseTemplate reads the source as a template.
func (s Source) ParseTemplate() (hclsyntax.Expression, hcl.Diagnostics) {
	if d := s.screen(hclsyntax.LexTemplate); d != nil {
		return nil, hcl.Diagnostics{d}
	}
	template, diags := hclsyntax.ParseTemplate(s.Text, s.Name, hcl.InitialPos)
	if s.hintAtEscapes(diags); !diags.HasErrors() {
		funcs.ReplaceEquality(template)
	}
	return template, diags
}

// ParseExpression reads the source as one expression.
func (s Source) ParseExpression() (hclsyntax.Expression, hcl.Diagnostics) {
	tokens, _ := hclsyntax.LexExpression(s.Text, s.Name, hcl.InitialPos)
	if d := checkLimits(tokens); d != nil {
		return nil, hcl.Diagnostics{d}
	}
	return hclsyntax.ParseExpression(s.Text, s.Name, hcl.InitialPos)
}

// screen refuses text that the parser must not be given.
func (s Source) screen(lex func([]byte, string, hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)) *hcl.Diagnostic {
	if d := s.CheckEncoding(); d != nil {
		return d
	}
	tokens, _ := lex(s.Text, s.Name, hcl.InitialPos) // The parser repeats the lexer's problems.
	return cmp.Or(s.checkHeredocs(tokens), checkLimits(tokens))
}

// CheckEncoding refuses text that is not UTF-8.
func (s Source) CheckEncoding() *hcl.Diagnostic {
	line := 1
	for text := range bytes.Lines(s.Text) {
		if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
			return Problem(hcl.Range{}, fmt.Sprintf("%s:%d: Not UTF-8", s.Name, line), "Save the file as UTF-8.")
		}
		line++
	}
	return nil
}

// hintAtEscapes adds to the syntax errors that shell text such as ${X:-y} causes.
func (s Source) hintAtEscapes(diags hcl.Diagnostics) {
	for _, d := range diags {
		if d.Subject == nil {
			continue
		}
		before, after := s.LineAround(d.Subject.Start.Byte)
		opened := max(strings.LastIndex(before, "${"), strings.LastIndex(before, "%{"))
		if opened > strings.LastIndex(before, "}") || strings.HasPrefix(after, "${") || strings.HasPrefix(after, "%{") {
			d.Detail, _, _ = strings.Cut(d.Detail, "\n")
			d.Detail += EscapeHint
		}
	}
}

// EscapeHint ends a message about text that was not meant as a template.
const EscapeHint = " If this is meant for a shell or another program, escape it: " +
	"write $${...} for ${...}, and %%{...} for %{...}."
