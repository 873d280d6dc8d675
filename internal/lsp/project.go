package lsp

import (
	"regexp"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang"
	"github.com/flow/flow/internal/lang/check"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/workflowtest"
)

// A project parses files as one answer needs them. It is not kept, so no answer rests on a file that has changed.
type project struct {
	open   workspace
	parsed map[string]*file
}

// A file is a document with as much of its syntax as can be read.
type file struct {
	*document
	project *project

	// Each of these is worked out once it is needed.
	syntax   func() (body *hclsyntax.Body, whole bool)
	sketch   func() *check.Sketch // That of a file of tests is empty, and serves only to work out paths.
	mentions func() []mention
}

func newProject(open workspace) *project { return &project{open, map[string]*file{}} }

// fileAt returns nil if there is no file to read.
func (p *project) fileAt(path string) *file {
	if f, tried := p.parsed[path]; tried {
		return f
	}
	var f *file
	if d := p.open.document(path); d != nil && !d.tooLarge() {
		f = &file{document: d, project: p}
		f.syntax = sync.OnceValues(d.Salvage)
		f.sketch = sync.OnceValue(func() *check.Sketch { return lang.Sketch(p.open, d.Source, path, f.top().body) })
		f.mentions = sync.OnceValue(f.findMentions)
	}
	p.parsed[path] = f
	return f
}

func (f *file) schema() *config.Schema {
	if f.kind == testFile {
		return workflowtest.FileSchema
	}
	return config.FileSchema
}

// pathIn returns the absolute path that an expression names, or "" if that is no constant.
func (f *file) pathIn(syntax hclsyntax.Expression) string {
	if text, constant := f.sketch().Text(syntax); constant {
		return f.sketch().Resolve(text)
	}
	return ""
}

// called returns the workflow that a subflow or a test names, or nil if that is not known.
func (f *file) called(in *place) *file {
	for _, attribute := range in.schema.Attributes {
		if given := in.body.Attributes[attribute.Name]; given != nil && attribute.Rule.Names == config.AWorkflowFile {
			return f.project.fileAt(f.pathIn(given.Expr))
		}
	}
	return nil
}

// subflow returns the workflow that a stage runs, or nil if it runs none that is known.
func (f *file) subflow(stage string) *file {
	if s := f.sketch().Stage(stage); s != nil && s.Subflow != nil && s.Subflow.Source != nil {
		return f.project.fileAt(f.pathIn(s.Subflow.Source.Syntax))
	}
	return nil
}

// A pathStep is one name in a stage's path, such as check in tasks[0].check.
type pathStep struct {
	name   string
	offset int
	in     *file // It is the workflow that must have a stage of the name.
}

// pathParts finds the names and the items in a path as it is written in quotes, where an item's quotes are escaped.
var pathParts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\\".*?\\"\]|\[\d+\]|[^.\[\]"]+`) })

// followPath splits a path that starts in this workflow, as far as its subflows are known. The file may be nil.
func (f *file) followPath(written string) (steps []pathStep) {
	for _, at := range pathParts().FindAllStringIndex(written, -1) {
		if written[at[0]] == '[' {
			continue
		}
		if len(steps) > 0 {
			f = f.subflow(steps[len(steps)-1].name)
		}
		if f == nil {
			break
		}
		steps = append(steps, pathStep{written[at[0]:at[1]], at[0], f})
	}
	return steps
}
