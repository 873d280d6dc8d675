package workflow

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/funcs"
)

// TestSuffix ends the name of a file of tests.
const TestSuffix = ".test.hcl"

// A Test is one test block: a run of a workflow with some of its stages mocked.
type Test struct {
	Name     string
	File     string // as the user named it
	Workflow *Workflow
	Input    map[string]Given
	Files    map[string]string // of the repository in which it runs, by path

	source  source
	mocks   map[string][]*mock // by label
	asserts []assertion
}

// LoadTests reads a file of tests, and the workflows that they name. Mistakes come as an [*Error].
func LoadTests(path string) ([]*Test, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	file, err := readFile(absolute, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the tests: %w", err)
	}
	src := source{name: path, text: cleanText(file.Data)}
	syntax, diags := src.parse()
	if diags.HasErrors() {
		return nil, src.errorOf(diags)
	}
	funcs.ReplaceEquality(syntax)
	// The constants of a test are those of a workflow with nothing in it.
	l := newLibrary(newSnapshot(absolute, file), true)
	w := &Workflow{Path: absolute, source: src, library: l}
	d := newDecoder(w, &fileReader{dir: w.Dir(), snapshot: l.snapshot, recording: true, everything: true})
	top := &body{decoder: d, syntax: syntax, what: "a file of tests"}
	var tests []*Test
	for _, block := range top.named("test") {
		tests = append(tests, d.open(block).decodeTest(block.Labels[0]))
	}
	if top.finish(); len(tests) == 0 && !d.diags.HasErrors() {
		return nil, fmt.Errorf("%s has no test block", path)
	}
	if d.diags.HasErrors() {
		return nil, src.errorOf(d.diags)
	}
	return tests, nil
}

func (b *body) decodeTest(name string) *Test {
	defer b.finish()
	t := &Test{Name: name, File: b.w.source.name, source: b.w.source, mocks: map[string][]*mock{}}
	var input map[string]json.RawMessage
	if e := b.expr("input", rule{}); e != nil {
		if encoded := b.testValue(e); encoded != nil && json.Unmarshal(encoded, &input) != nil {
			b.fail(e.syntax.Range(), "Invalid input", "Write input = { NAME = value }.")
		}
	}
	t.Input = givenOf(input)
	if e := b.expr("files", rule{want: mapType}); e != nil {
		_ = json.Unmarshal(b.testValue(e), &t.Files) // it has the type, or has been reported
		for _, path := range slices.Sorted(maps.Keys(t.Files)) {
			if !filepath.IsLocal(path) || strings.HasPrefix(filepath.Clean(path)+"/", ".git/") {
				b.fail(e.syntax.Range(), "Invalid path", "%q is not among the files of the test's repository.", path)
			}
		}
	}
	b.loadTested(t)

	b.blockTypes = append(b.blockTypes, "mock") // unlike other names, a mock's may be repeated
	for _, block := range b.syntax.Blocks {
		if block.Type == "mock" {
			b.decodeMock(t, block)
		}
	}
	for _, block := range b.unnamed("assert") {
		b.decodeAssert(t, block)
	}
	return t
}

func (b *body) loadTested(t *Test) {
	path, at := b.literal("workflow", true)
	if path == "" {
		return
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(t.File), path)
	}
	var err error
	if t.Workflow, err = Load(path); diagnosticsOf(err) != nil {
		b.diags = append(b.diags, diagnosticsOf(err)...)
	} else if err != nil {
		b.fail(*at, "Unknown workflow", "%s.", capital(err.Error()))
	}
}

// testValue evaluates what a test gives to its run. It returns nil after a problem.
func (d *decoder) testValue(e *Expr) json.RawMessage {
	before := len(d.diags)
	for _, ref := range e.refs {
		if name, _ := keyAt(ref, 1); ref.RootName() != "path" || name != "workflow" {
			d.fail(ref.SourceRange(), "Not known here", "The value of %s is fixed before the test runs.", e.name)
		}
	}
	if d.checkCalls(e); len(d.diags) > before {
		return nil
	}
	encoded, err := d.constants.JSON(e)
	d.diags = append(d.diags, diagnosticsOf(err)...)
	return encoded
}

func (d *decoder) decodeMock(t *Test, block *hclsyntax.Block) {
	if len(block.Labels) != 1 {
		d.fail(block.DefRange(), "Missing name", "Give this block a stage's path: mock \"NAME\" {.")
		return
	}
	b := d.open(block)
	m := &mock{at: block.LabelRanges[0], fields: map[string]json.RawMessage{}, places: map[string]hcl.Range{}}
	for name, e := range b.all(rule{}) {
		m.fields[name], m.places[name] = d.testValue(e), b.syntax.Attributes[name].Range()
	}
	b.finish()
	t.mocks[block.Labels[0]] = append(t.mocks[block.Labels[0]], m)
}

// Workflows returns the bound workflow, and then every subflow that it can come to.
func (b *Binding) Workflows() []*Workflow {
	all := []*Workflow{b.Workflow}
	for _, path := range slices.Sorted(maps.Keys(b.library.subflows)) {
		if w := b.library.subflows[path]; w != nil {
			all = append(all, w)
		}
	}
	return all
}
