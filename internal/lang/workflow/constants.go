package workflow

import (
	"errors"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/funcs"
	"github.com/flow/flow/internal/lang/value"
)

// isConstant says whether an expression is made only of literals, path.workflow,
// the files that those name, and locals that are constants in turn.
func (d *decoder) isConstant(syntax hclsyntax.Expression) bool {
	return !calls(syntax, "env", "secret") && !slices.ContainsFunc(syntax.Variables(), func(ref hcl.Traversal) bool {
		name, _ := keyAt(ref, 1)
		return ref.RootName() != "path" && (ref.RootName() != "local" || !d.constantLocals[name])
	})
}

func isTemplateConstant(syntax hclsyntax.Expression) bool {
	return !calls(syntax, "env") && len(syntax.Variables()) == 0
}

// A constantPath is the first argument of a file function, marked so that the
// function reads the snapshot. The text of a path cannot tell: "${run.dir}/a"
// and "${path.workflow}/a" may well be the same.
type constantPath = funcs.MarkedExpr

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
	if !calls(syntax, fileFunctions...) {
		return nil
	}
	m := &pathMarker{isConstant: isConstant}
	_ = hclsyntax.Walk(syntax, m)
	return m.reads
}

type pathMarker struct {
	isConstant func(hclsyntax.Expression) bool
	reads      []constantRead
	within     hclsyntax.Expression // the enclosing constant, if any
	guards     int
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

func (m *pathMarker) Enter(node hclsyntax.Node) hcl.Diagnostics {
	syntax, isExpr := node.(hclsyntax.Expression)
	if isExpr && m.within == nil && calls(syntax, fileFunctions...) && m.isConstant(syntax) {
		m.within = syntax
		m.reads = append(m.reads, constantRead{syntax: syntax, guarded: m.guards > 0})
	}
	if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && isFileCall(call) {
		template := m.within == nil && call.Name == "templatefile" && m.isConstant(call.Args[0])
		if template {
			m.reads = append(m.reads, constantRead{syntax: call.Args[0], template: true, guarded: m.guards > 0})
		}
		if path := call.Args[0]; template || m.within != nil {
			call.Args[0] = funcs.Marked(path, constantMark)
		}
	}
	if isGuard(node) {
		m.guards++
	}
	return nil
}

func (m *pathMarker) Exit(node hclsyntax.Node) hcl.Diagnostics {
	if isGuard(node) {
		m.guards--
	}
	if syntax, ok := node.(hclsyntax.Expression); ok && syntax == m.within {
		m.within = nil
	}
	return nil
}

// readConstantFiles fills the snapshot. All paths are marked before any is read,
// because reading one may evaluate a local that reads another.
func (d *decoder) readConstantFiles() {
	var reads []constantRead
	for _, e := range d.exprs {
		reads = append(reads, markConstantPaths(e.syntax, d.isConstant)...)
	}
	parsed := map[string]bool{}
	for i := 0; i < len(reads); i++ {
		read := reads[i]
		result, diags := d.constants.evaluate(read.syntax, read.syntax.Variables())
		if path, ok := asText(result); read.template && ok && !diags.HasErrors() && !parsed[path] {
			parsed[path] = true
			if _, template, err := d.files.template(location{d.files.resolve(path), true}); err != nil {
				diags = diags.Append(causedBy(err, problem(read.syntax.Range(), "Unreadable template", "%s", err)))
			} else {
				reads = append(reads, markConstantPaths(template, isTemplateConstant)...)
			}
		}
		// The snapshot lacks a file that cannot be read, so a run would take it for one that is missing.
		if !read.guarded || errors.Is(funcs.FirstFault(diags), ErrUnreadable) {
			d.w.unreadable = append(d.w.unreadable, diags...)
		}
	}
}

// pinPrograms adds to the snapshot each file that a program is given as "${path.workflow}/NAME".
func (d *decoder) pinPrograms(e *Expr) {
	_ = hclsyntax.VisitAll(e.syntax, func(node hclsyntax.Node) hcl.Diagnostics {
		template, ok := node.(*hclsyntax.TemplateExpr)
		if !ok || len(template.Parts) < 2 || !isReferenceTo(template.Parts[0], "path") || !d.isConstant(template) {
			return nil
		}
		word, ok := d.constantText(template)
		if !ok {
			return nil
		}
		at := location{path: d.files.resolve(word), constant: true}
		if d.files.recording && !isRegularFile(at.path) {
			return nil // a folder, or a file that the run will make
		}
		if _, err := d.files.read(at); err == nil {
			d.w.pinned[word] = at.path
		}
		return nil
	})
}

func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func isReferenceTo(syntax hclsyntax.Expression, root string) bool {
	ref, ok := syntax.(*hclsyntax.ScopeTraversalExpr)
	return ok && ref.Traversal.RootName() == root
}

// constantText returns an expression's value if it is a constant string.
func (d *decoder) constantText(syntax hclsyntax.Expression) (string, bool) {
	if !d.isConstant(syntax) {
		return "", false
	}
	v, diags := d.constants.evaluate(syntax, syntax.Variables())
	if diags.HasErrors() {
		return "", false
	}
	return asText(v)
}

func asText(v cty.Value) (string, bool) {
	if v.Type() != cty.String || v.IsMarked() || !v.IsKnown() || v.IsNull() {
		return "", false
	}
	return value.Bytes(v), true
}
