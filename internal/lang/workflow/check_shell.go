package workflow

import (
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/workflow/internal/shelltext"
)

// checkShell keeps values out of shell text. No quoting can make them safe
// there, since the shell may parse the text again, so they are refused.
func (d *decoder) checkShell(e *Expr) {
	switch {
	case e.shell:
		d.checkShellText(e.syntax)
	case (e.name == "run" || e.name == "ready") && e.program:
		for _, words := range d.possibleArgvs(e.syntax, 0) {
			if text := d.shellCommand(words); text != nil {
				d.checkShellText(text)
			}
		}
	}
}

func (d *decoder) checkShellText(text hclsyntax.Expression) {
	if part := d.splice(text, true, exprSet{}); part != nil {
		if _, number := part.(*hclsyntax.LiteralValueExpr); number {
			d.fail(part.Range(), "Ambiguous shell text", "HCL reads this as a number.%s", escapeHint)
			return
		}
		d.fail(part.Range(), "Value spliced into shell text",
			`The shell would run whatever this value holds. Pass it in env and write "$NAME" in the script, `+
				"or pass it in stdin, or as a word of run.")
	}
}

// resolve looks through parentheses and locals.
func (d *decoder) resolve(syntax hclsyntax.Expression) hclsyntax.Expression {
	switch n := syntax.(type) {
	case *hclsyntax.ParenthesesExpr:
		return d.resolve(n.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return d.resolve(n.Wrapped)
	case *hclsyntax.ScopeTraversalExpr:
		if name, _ := keyAt(n.Traversal, 1); isReferenceTo(n, "local") && d.w.locals[name] != nil {
			if part := d.partOf(d.w.locals[name].syntax, n.Traversal[2:]); part != nil {
				return part
			}
		}
	}
	return syntax
}

// partOf follows named steps into an object that is written out, or returns nil.
func (d *decoder) partOf(syntax hclsyntax.Expression, steps hcl.Traversal) hclsyntax.Expression {
	syntax = d.resolve(syntax)
	if len(steps) == 0 {
		return syntax
	}
	name, _ := keyAt(steps, 0)
	if object, ok := syntax.(*hclsyntax.ObjectConsExpr); ok {
		for _, item := range object.Items {
			if key, _ := d.constantText(item.KeyExpr); key == name {
				return d.partOf(item.ValueExpr, steps[1:])
			}
		}
	}
	return nil
}

type exprSet map[hclsyntax.Expression]bool

// splice returns the first part of a text that its author did not write, or nil.
// The whole text may be an input, which then is a command by intent.
func (d *decoder) splice(text hclsyntax.Expression, whole bool, safe exprSet) hclsyntax.Expression {
	text = d.resolve(text)
	if safe[text] {
		return nil
	}
	var parts []hclsyntax.Expression
	switch n := text.(type) {
	case *hclsyntax.TemplateExpr:
		for _, part := range n.Parts {
			if literal, ok := part.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.Number {
				return literal // the shell's ${1}
			}
		}
		parts, whole = n.Parts, whole && d.holdsOneValue(n)
	case *hclsyntax.ConditionalExpr:
		parts = []hclsyntax.Expression{n.TrueResult, n.FalseResult}
	case *hclsyntax.IndexExpr:
		parts = []hclsyntax.Expression{n.Collection}
	default:
		if whole && isReferenceTo(text, "input") || d.isConstant(text) && !d.readsPath(text) {
			return nil
		}
		return text
	}
	for _, part := range parts {
		if found := d.splice(part, whole, safe); found != nil {
			return found
		}
	}
	safe[text] = !whole
	return nil
}

// holdsOneValue says whether a template, such as a heredoc, is one part and white space.
func (d *decoder) holdsOneValue(template *hclsyntax.TemplateExpr) bool {
	values := 0
	for _, part := range template.Parts {
		if text, constant := d.constantText(part); !constant || strings.TrimSpace(text) != "" {
			values++
		}
	}
	return values == 1
}

// readsPath says whether a constant's text holds path.workflow, which may have spaces or quotes in it.
func (d *decoder) readsPath(constant hclsyntax.Expression) bool {
	var paths []hcl.Range // the first arguments of file functions, which do not become text
	eachCall(constant, func(call *hclsyntax.FunctionCallExpr) {
		if isFileCall(call) {
			paths = append(paths, call.Args[0].Range())
		}
	})
	return slices.ContainsFunc(constant.Variables(), func(ref hcl.Traversal) bool {
		name, _ := keyAt(ref, 1)
		return !slices.ContainsFunc(paths, ref.SourceRange().Overlaps) && (ref.RootName() == "path" || d.pathLocals[name])
	})
}

// possibleArgvs returns the words of an argv for each branch of its conditions.
// A list whose words are not written out stands for itself, as one word.
func (d *decoder) possibleArgvs(argv hclsyntax.Expression, depth int) [][]hclsyntax.Expression {
	const deepest, most = 8, 64
	switch n := d.resolve(argv).(type) {
	case *hclsyntax.TupleConsExpr:
		return [][]hclsyntax.Expression{n.Exprs}
	case *hclsyntax.ConditionalExpr:
		if depth < deepest {
			return append(d.possibleArgvs(n.TrueResult, depth+1), d.possibleArgvs(n.FalseResult, depth+1)...)
		}
	case *hclsyntax.FunctionCallExpr:
		lists := n.Args
		if n.Name == "flatten" && len(lists) == 1 && depth < deepest {
			lists = d.possibleArgvs(lists[0], depth+1)[0]
		} else if n.Name != "concat" || depth >= deepest {
			break
		}
		argvs := [][]hclsyntax.Expression{nil}
		for _, arg := range lists {
			var longer [][]hclsyntax.Expression
			for _, end := range d.possibleArgvs(arg, depth+1) {
				for _, start := range argvs {
					longer = append(longer, slices.Concat(start, end))
				}
			}
			argvs = longer[:min(len(longer), most)]
		}
		return argvs
	}
	return [][]hclsyntax.Expression{{argv}}
}

// shellCommand returns the word that a shell in an argv takes as its -c text, or nil.
func (d *decoder) shellCommand(words []hclsyntax.Expression) hclsyntax.Expression {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i], _ = d.constantText(word)
	}
	if i := shelltext.Index(texts); i >= 0 {
		return words[i]
	}
	// A program that is computed may be a shell, and a template after its -c then reads like a script.
	if len(words) > 2 && texts[0] == "" && texts[1] == "-c" {
		if template, ok := d.resolve(words[2]).(*hclsyntax.TemplateExpr); ok {
			return template
		}
	}
	return nil
}

var errBlankCommand = errors.New(`the shell's command is empty; write "true" for one that does nothing`)

// checkArgv and checkScript refuse a blank command, with which a gate would accept anything.
func checkArgv(v cty.Value) error {
	var argv []string
	for _, word := range v.AsValueSlice() {
		text, _ := asText(word)
		argv = append(argv, text)
	}
	if len(argv) == 0 {
		return errors.New(`expected a program and its arguments, such as ["go", "test"]`)
	}
	if i := shelltext.Index(argv); i >= 0 {
		return checkScript(cty.StringVal(argv[i]))
	}
	return nil
}

func checkScript(v cty.Value) error {
	if strings.TrimSpace(v.AsString()) == "" {
		return errBlankCommand
	}
	return nil
}
