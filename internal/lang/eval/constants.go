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
				diags = diags.Append(config.CausedBy(err, config.Problem(read.syntax.Range(), "Unreadable template", "%s", err)))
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
	_ = hclsyntax.VisitAll(e.Syntax, func(node hclsyntax.Node) hcl.Diagnostics {
		template, ok := node.(*hclsyntax.TemplateExpr)
		if !ok || len(template.Parts) < 2 || !config.IsReferenceTo(template.Parts[0], "path") || !c.IsConstant(template) {
			return nil
		}
		word, ok := c.TextOf(template)
		if !ok {
			return nil
		}
		at := location{path: resolvePath(c.w.Dir(), word), constant: true}
		if c.files.recording && !isRegularFile(c.files.disk, at.path) {
			return nil // a folder, or a file that the run will make
		}
		if _, err := c.files.read(at); err == nil {
			c.w.pinned[word] = at.path
		}
		return nil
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
