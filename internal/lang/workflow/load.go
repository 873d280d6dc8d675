package workflow

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/funcs"
)

// Load reads and checks a workflow, and reads the files that it names by
// constants. Mistakes in the file come all at once, as an [*Error].
func Load(path string) (*Workflow, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	file, err := readFile(absolute, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no workflow file %s", path)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the workflow: %w", err)
	}
	return newLibrary(newSnapshot(absolute, file), true).load(path, absolute, nil)
}

// Restore is [Load] from a run's copy. It reads no file. It leaves out the checks that
// only foresee a failure, so that a flow whose checks are stricter still resumes the run.
func Restore(snapshot *Snapshot) (*Workflow, error) {
	l := newLibrary(snapshot, false)
	l.restored = true
	return l.load(snapshot.Path, snapshot.Path, nil)
}

// load checks a file that is in the snapshot. Its callers are the workflows that lead to it.
func (l *library) load(name, path string, callers []string) (*Workflow, error) {
	src := source{name: name, text: cleanText(l.snapshot.Files[path].Data)}
	body, diags := src.parse()
	if diags.HasErrors() {
		return nil, src.errorOf(diags)
	}
	funcs.ReplaceEquality(body)
	w := &Workflow{Path: path, source: src, library: l}
	d := newDecoder(w, &fileReader{dir: w.Dir(), snapshot: l.snapshot, recording: l.recording})
	if d.checkFlowVersion(body); !d.diags.HasErrors() {
		d.decodeFile(body)
		d.check()
		d.loadSubflows(append(slices.Clip(callers), path))
		if !l.restored {
			d.checkTypes()
		}
	}
	if d.diags.HasErrors() {
		return nil, src.errorOf(d.diags)
	}
	return w, nil
}

// cleanText undoes how editors differ. HCL itself keeps a CR inside a heredoc,
// and needs a newline after a heredoc's closing marker.
func cleanText(text []byte) []byte {
	text = bytes.ReplaceAll(withoutBOM(text), []byte("\r\n"), []byte("\n"))
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	return text
}

func withoutBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\uFEFF")) }

func (s source) parse() (*hclsyntax.Body, hcl.Diagnostics) {
	if d := s.checkEncoding(); d != nil {
		return nil, hcl.Diagnostics{d}
	}
	tokens, _ := hclsyntax.LexConfig(s.text, s.name, hcl.InitialPos) // the parser repeats its problems
	if d := checkLimits(tokens); d != nil {
		return nil, hcl.Diagnostics{d}
	}
	file, diags := hclsyntax.ParseConfig(s.text, s.name, hcl.InitialPos)
	s.hintAtEscapes(diags)
	return file.Body.(*hclsyntax.Body), diags
}

func (s source) parseTemplate() (hclsyntax.Expression, hcl.Diagnostics) {
	if d := s.checkEncoding(); d != nil {
		return nil, hcl.Diagnostics{d}
	}
	tokens, _ := hclsyntax.LexTemplate(s.text, s.name, hcl.InitialPos)
	if d := checkLimits(tokens); d != nil {
		return nil, hcl.Diagnostics{d}
	}
	template, diags := hclsyntax.ParseTemplate(s.text, s.name, hcl.InitialPos)
	if s.hintAtEscapes(diags); !diags.HasErrors() {
		funcs.ReplaceEquality(template)
	}
	return template, diags
}

func (s source) parseExpression() (hclsyntax.Expression, hcl.Diagnostics) {
	tokens, _ := hclsyntax.LexExpression(s.text, s.name, hcl.InitialPos)
	if d := checkLimits(tokens); d != nil {
		return nil, hcl.Diagnostics{d}
	}
	return hclsyntax.ParseExpression(s.text, s.name, hcl.InitialPos)
}

func (s source) checkEncoding() *hcl.Diagnostic {
	line := 1
	for text := range bytes.Lines(s.text) {
		if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
			return problem(hcl.Range{}, fmt.Sprintf("%s:%d: Not UTF-8", s.name, line), "Save the file as UTF-8.")
		}
		line++
	}
	return nil
}
