package workflowtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang"
	"github.com/flow/flow/internal/lang/check"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/funcs"
)

// TestSuffix ends the name of a file of tests.
const TestSuffix = ".test.hcl"

// A Test is one test block: a run of a workflow with some of its stages mocked.
type Test struct {
	Name     string
	File     string // It is as the user named it.
	Workflow *eval.Workflow
	Input    map[string]eval.Given
	Files    map[string]string // These are the texts in the test's repository, by path.

	source  config.Source
	inputAt hcl.Range          // It is the place of input, or of the test if that is left out.
	mocks   map[string][]*mock // They are by label.
	asserts []config.Validation
}

// LoadTests reads a file of tests, and the workflows that they name. Mistakes come as a [*config.Error].
func LoadTests(path string) ([]*Test, error) {
	tests, err := readTests(config.Disk, path)
	if err != nil {
		return nil, err
	}
	return tests, nil
}

// readTests returns the tests that it could read, beside any mistakes.
func readTests(files config.FileSystem, path string) ([]*Test, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	file, err := config.ReadFile(files, absolute, config.MaxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the tests: %w", err)
	}
	src := config.NewSource(path, file.Data)
	syntax, diags := src.Parse()
	if diags.HasErrors() {
		return nil, src.ErrorOf(diags)
	}
	funcs.ReplaceEquality(syntax)
	top, constants := config.OpenFile(syntax, FileSchema, "A file of tests"), eval.Standalone(files, src, absolute)
	var tests []*Test
	loaded := map[string]loading{}
	for _, block := range top.Blocks("test") {
		tests = append(tests, testBody{block, constants, files, loaded}.decode(src))
	}
	if len(tests) == 0 && !top.Diagnostics.HasErrors() {
		return nil, fmt.Errorf("%s has no test block", path)
	}
	return tests, src.ErrorOf(top.Diagnostics)
}

// A testBody is a test block, with the scope in which its values are worked out.
type testBody struct {
	*config.Body
	constants *eval.Scope
	files     config.FileSystem
	loaded    map[string]loading // The tests of one file share these, by path.
}

// A loading is what came of reading one workflow.
type loading struct {
	workflow *eval.Workflow
	err      error
}

func (b testBody) decode(src config.Source) *Test {
	t := &Test{Name: b.Name, File: src.Name, source: src, mocks: map[string][]*mock{}}
	var input map[string]json.RawMessage
	if encoded := b.value(b.Exprs["input"]); encoded != nil && json.Unmarshal(encoded, &input) != nil {
		b.Add(b.Exprs["input"].Range(), "Invalid input", "Write input = { NAME = value }.")
	}
	t.Input, t.inputAt = eval.GivenOf(input), cmp.Or(b.Exprs["input"].Range(), b.At)
	_ = json.Unmarshal(b.value(b.Exprs["files"]), &t.Files) // It has the type, or has been reported.
	for _, path := range slices.Sorted(maps.Keys(t.Files)) {
		if !filepath.IsLocal(path) || strings.HasPrefix(filepath.Clean(path)+"/", ".git/") {
			b.Add(b.Exprs["files"].Range(), "Invalid path", "%q is not among the files of the test's repository.", path)
		}
	}
	t.Workflow = b.loadTested(filepath.Dir(t.File))
	for _, block := range b.Blocks("mock") {
		m := &mock{at: block.NameAt, fields: map[string]json.RawMessage{}, written: block.Syntax.Attributes}
		for name, e := range block.Exprs {
			m.fields[name] = b.value(e)
		}
		t.mocks[block.Name] = append(t.mocks[block.Name], m)
	}
	for _, block := range b.Blocks("assert") {
		a := config.Validation{Condition: block.Exprs["condition"], Message: block.Exprs["error_message"]}
		if t.asserts = append(t.asserts, a); t.Workflow != nil && a.Condition != nil {
			b.Extend(check.Outside(t.Workflow, src, withoutSummary(a.Condition), withoutSummary(a.Message)))
		}
	}
	return t
}

func (b testBody) loadTested(dir string) *eval.Workflow {
	path := b.Literal("workflow")
	if path == "" {
		return nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if _, tried := b.loaded[path]; !tried {
		w, err := lang.Read(b.files, path)
		b.loaded[path] = loading{w, err}
	}
	w, err := b.loaded[path].workflow, b.loaded[path].err
	if err == nil {
		return w
	}
	if !b.Extend(config.DiagnosticsOf(err)) {
		b.Add(b.Exprs["workflow"].Range(), "Unknown workflow", "%s.", config.Capital(err.Error()))
	}
	return nil
}

// value evaluates what a test gives to its run. It returns nil after a problem, or for what is left out.
func (b testBody) value(e *config.Expr) json.RawMessage {
	if e == nil {
		return nil
	}
	before, w, callsAlone := len(b.Diagnostics), b.constants.Workflow(), *e
	for _, ref := range e.Refs {
		if name, _ := config.KeyAt(ref, 1); ref.RootName() != "path" || name != "workflow" {
			b.Add(ref.SourceRange(), "Not known here", "The value of %s is fixed before the test runs.", e.Name)
		}
	}
	callsAlone.Refs = nil
	if b.Extend(check.Outside(w, w.Source, &callsAlone)); len(b.Diagnostics) > before {
		return nil
	}
	return eval.Gather(b.Problems, b.constants.JSON, e)
}
