package eval

import (
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/funcs"
	"github.com/flow/flow/internal/lang/value"
)

// Constants evaluates what is the same in every run of a workflow, and fills its snapshot, while it is being checked.
type Constants struct {
	*Scope
	// Locals says which locals are constants. The checks fill it in, each local after those that it reads.
	Locals map[string]bool
	w      *Workflow
}

// NewConstants returns the constants of a workflow that has just been decoded.
func NewConstants(w *Workflow) *Constants {
	scope := w.Unbound()
	scope.files.recording = w.library.recording
	return &Constants{Scope: scope, Locals: map[string]bool{}, w: w}
}

// LoadSubflows checks those that constants name. [Workflow.Bind] finds the rest.
func (c *Constants) LoadSubflows(p *config.Problems) {
	for _, stage := range c.w.EveryStage() {
		if stage.Subflow == nil || stage.Subflow.Source == nil {
			continue
		}
		if source, constant := c.TextOf(stage.Subflow.Source.Syntax); constant {
			inner, diags := c.w.library.subflow(source, stage.Subflow.Source.Range(), c.w.callers)
			if p.Extend(diags); inner != nil {
				c.w.Subflows[stage] = inner
			}
		}
	}
}

// IsConstant says whether an expression is made only of literals, path.workflow,
// the files that those name, and locals that are constants in turn.
func (c *Constants) IsConstant(syntax hclsyntax.Expression) bool {
	varies := func(ref hcl.Traversal) bool {
		name, _ := config.KeyAt(ref, 1)
		return ref.RootName() != "path" && (ref.RootName() != "local" || !c.Locals[name])
	}
	return !config.Calls(syntax, "env", "secret") && !slices.ContainsFunc(syntax.Variables(), varies)
}

// ReadFiles fills the snapshot. All paths are marked before any is read,
// because reading one may evaluate a local that reads another.
func (c *Constants) ReadFiles() {
	var reads []constantRead
	for _, e := range c.w.Exprs {
		reads = append(reads, markConstantPaths(e.Syntax, c.IsConstant)...)
	}
	parsed := map[string]bool{}
	for i := 0; i < len(reads); i++ {
		read := reads[i]
		result, diags := c.evaluate(read.syntax, read.syntax.Variables())
		if path, ok := value.AsText(result); read.template && ok && !diags.HasErrors() && !parsed[path] {
			parsed[path] = true
			if _, template, err := c.files.template(location{resolvePath(c.w.Dir(), path), true}); err != nil {
				problem := config.Problem(read.syntax.Range(), "Unreadable template", "%s", err)
				problem.Extra, diags = err, diags.Append(problem)
			} else {
				reads = append(reads, markConstantPaths(template, isTemplateConstant)...)
			}
		}
		// The snapshot lacks a file that cannot be read, so a run would take it for one that is missing.
		if !read.guarded || errors.Is(funcs.FirstFault(diags), config.ErrUnreadable) {
			c.w.Unreadable = append(c.w.Unreadable, diags...)
		}
	}
}

// PinPrograms adds to the snapshot each file that a program is given as "${path.workflow}/NAME".
func (c *Constants) PinPrograms(e *config.Expr) {
	config.Each(e.Syntax, func(template *hclsyntax.TemplateExpr) {
		if len(template.Parts) < 2 || !config.IsReferenceTo(template.Parts[0], "path") {
			return
		}
		word, constant := c.TextOf(template)
		at := location{path: resolvePath(c.w.Dir(), word), constant: true}
		if !constant || c.files.recording && !isRegularFile(c.files.disk, at.path) {
			return // It may name a folder, or a file that the run will make.
		}
		if _, err := c.files.read(at); err == nil {
			c.w.pinned[word] = at.path
		}
	})
}

func isRegularFile(files config.FileSystem, path string) bool {
	info, err := files.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// TextOf returns an expression's value if it is a constant string.
func (c *Constants) TextOf(syntax hclsyntax.Expression) (string, bool) {
	if !c.IsConstant(syntax) {
		return "", false
	}
	v, diags := c.evaluate(syntax, syntax.Variables())
	if diags.HasErrors() {
		return "", false
	}
	return value.AsText(v)
}

// A ConstantPath is the first argument of a file function, marked so that the
// function reads the snapshot. The text of a path cannot tell: "${run.dir}/a"
// and "${path.workflow}/a" may well be the same.
type ConstantPath = funcs.MarkedExpr

// A constantRead is a part of an expression that reads files by constants.
type constantRead struct {
	// syntax is evaluated for the files that it reads; of a call of templatefile, only the path.
	syntax   hclsyntax.Expression
	template bool
	// guarded is set inside try or a condition, where a missing file may be no mistake.
	guarded bool
}

// markConstantPaths rewrites the file calls whose paths are constants, and returns what to read at launch.
func markConstantPaths(syntax hclsyntax.Expression, isConstant func(hclsyntax.Expression) bool) []constantRead {
	if !config.Calls(syntax, fileFunctions...) {
		return nil
	}
	var reads []constantRead
	constantDepth := 0 // It is the depth of the constant that the walk is inside, or 0 outside any.
	config.Walk(syntax, func(nodes []hclsyntax.Node) {
		if len(nodes) <= constantDepth {
			constantDepth = 0
		}
		node, outer := nodes[len(nodes)-1], nodes[:len(nodes)-1]
		part, isExpr := node.(hclsyntax.Expression)
		if isExpr && constantDepth == 0 && config.Calls(part, fileFunctions...) && isConstant(part) {
			constantDepth = len(nodes)
			reads = append(reads, constantRead{syntax: part, guarded: slices.ContainsFunc(outer, isGuard)})
		}
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && IsFileCall(call) {
			template := constantDepth == 0 && call.Name == "templatefile" && isConstant(call.Args[0])
			if template {
				reads = append(reads, constantRead{call.Args[0], template, slices.ContainsFunc(outer, isGuard)})
			}
			if template || constantDepth > 0 {
				call.Args[0] = funcs.Marked(call.Args[0], constantMark)
			}
		}
	})
	return reads
}

func isGuard(node hclsyntax.Node) bool {
	switch n := node.(type) {
	case *hclsyntax.FunctionCallExpr:
		return n.Name == "try" || n.Name == "can"
	case *hclsyntax.ConditionalExpr, *hclsyntax.ForExpr, *hclsyntax.BinaryOpExpr:
		return true
	}
	return false
}

func isTemplateConstant(syntax hclsyntax.Expression) bool {
	return !config.Calls(syntax, "env") && len(syntax.Variables()) == 0
}
