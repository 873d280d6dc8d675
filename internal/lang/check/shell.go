package check

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/shelltext"
)

// checkShell keeps values out of shell text. No quoting can make them safe
// there, since the shell may parse the text again, so they are refused.
func (c *checker) checkShell(e *config.Expr) {
	switch {
	case e.Shell:
		c.checkShellText(e.Syntax)
	case (e.Name == "run" || e.Name == "ready") && e.Program:
		for _, words := range c.possibleArgvs(e.Syntax, 0) {
			if text := c.shellCommand(words); text != nil {
				c.checkShellText(text)
			}
		}
	}
}

func (c *checker) checkShellText(text hclsyntax.Expression) {
	if part := c.splice(text, true, exprSet{}); part != nil {
		if _, number := part.(*hclsyntax.LiteralValueExpr); number {
			c.Add(part.Range(), "Ambiguous shell text", "HCL reads this as a number.%s", config.EscapeHint)
			return
		}
		c.Add(part.Range(), "Value inserted into shell text",
			`The shell would run whatever this value holds. Pass it in env and write "$NAME" in the script, `+
				"or pass it in stdin, or as a word of run.")
	}
}

// resolve looks through parentheses and locals.
func (c *checker) resolve(syntax hclsyntax.Expression) hclsyntax.Expression {
	switch n := syntax.(type) {
	case *hclsyntax.ParenthesesExpr:
		return c.resolve(n.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return c.resolve(n.Wrapped)
	case *hclsyntax.ScopeTraversalExpr:
		if name, _ := config.KeyAt(n.Traversal, 1); config.IsReferenceTo(n, "local") && c.w.Locals[name] != nil {
			if part := c.partOf(c.w.Locals[name].Syntax, n.Traversal[2:]); part != nil {
				return part
			}
		}
	}
	return syntax
}

// partOf follows named steps into an object that is written out, or returns nil.
func (c *checker) partOf(syntax hclsyntax.Expression, steps hcl.Traversal) hclsyntax.Expression {
	syntax = c.resolve(syntax)
	if len(steps) == 0 {
		return syntax
	}
	name, _ := config.KeyAt(steps, 0)
	if object, ok := syntax.(*hclsyntax.ObjectConsExpr); ok {
		for _, item := range object.Items {
			if key, _ := c.constants.TextOf(item.KeyExpr); key == name {
				return c.partOf(item.ValueExpr, steps[1:])
			}
		}
	}
	return nil
}

type exprSet map[hclsyntax.Expression]bool

// splice returns the first part of a text that its author did not write, or nil.
// The whole text may be an input, which then is a command by intent.
func (c *checker) splice(text hclsyntax.Expression, whole bool, safe exprSet) hclsyntax.Expression {
	text = c.resolve(text)
	if safe[text] {
		return nil
	}
	var parts []hclsyntax.Expression
	switch n := text.(type) {
	case *hclsyntax.TemplateExpr:
		for _, part := range n.Parts {
			if literal, ok := part.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.Number {
				return literal // It was meant as the shell's ${1}.
			}
		}
		parts, whole = n.Parts, whole && c.holdsOneValue(n)
	case *hclsyntax.ConditionalExpr:
		parts = []hclsyntax.Expression{n.TrueResult, n.FalseResult}
	case *hclsyntax.IndexExpr:
		parts = []hclsyntax.Expression{n.Collection}
	default:
		if whole && config.IsReferenceTo(text, "input") || c.constants.IsConstant(text) && !c.readsPath(text) {
			return nil
		}
		return text
	}
	for _, part := range parts {
		if found := c.splice(part, whole, safe); found != nil {
			return found
		}
	}
	safe[text] = !whole
	return nil
}

// holdsOneValue says whether a template, such as a heredoc, is one part and white space.
func (c *checker) holdsOneValue(template *hclsyntax.TemplateExpr) bool {
	values := 0
	for _, part := range template.Parts {
		if text, constant := c.constants.TextOf(part); !constant || strings.TrimSpace(text) != "" {
			values++
		}
	}
	return values == 1
}

// readsPath says whether a constant's text holds path.workflow, which may have spaces or quotes in it.
func (c *checker) readsPath(constant hclsyntax.Expression) bool {
	var paths []hcl.Range // The first arguments of file functions do not become text.
	config.Each(constant, func(call *hclsyntax.FunctionCallExpr) {
		if eval.IsFileCall(call) {
			paths = append(paths, call.Args[0].Range())
		}
	})
	return slices.ContainsFunc(constant.Variables(), func(ref hcl.Traversal) bool {
		name, _ := config.KeyAt(ref, 1)
		return !slices.ContainsFunc(paths, ref.SourceRange().Overlaps) && (ref.RootName() == "path" || c.pathLocals[name])
	})
}

// possibleArgvs returns the words of an argv for each branch of its conditions.
// A list whose words are not written out stands for itself, as one word.
func (c *checker) possibleArgvs(argv hclsyntax.Expression, depth int) [][]hclsyntax.Expression {
	const deepest, most = 8, 64
	switch n := c.resolve(argv).(type) {
	case *hclsyntax.TupleConsExpr:
		return [][]hclsyntax.Expression{n.Exprs}
	case *hclsyntax.ConditionalExpr:
		if depth < deepest {
			return append(c.possibleArgvs(n.TrueResult, depth+1), c.possibleArgvs(n.FalseResult, depth+1)...)
		}
	case *hclsyntax.FunctionCallExpr:
		lists := n.Args
		if n.Name == "flatten" && len(lists) == 1 && depth < deepest {
			lists = c.possibleArgvs(lists[0], depth+1)[0]
		} else if n.Name != "concat" || depth >= deepest {
			break
		}
		argvs := [][]hclsyntax.Expression{nil}
		for _, arg := range lists {
			var longer [][]hclsyntax.Expression
			for _, end := range c.possibleArgvs(arg, depth+1) {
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
func (c *checker) shellCommand(words []hclsyntax.Expression) hclsyntax.Expression {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i], _ = c.constants.TextOf(word)
	}
	if i := shelltext.Index(texts); i >= 0 {
		return words[i]
	}
	// A program that is computed may be a shell, and a template after its -c then reads like a script.
	if len(words) > 2 && texts[0] == "" && texts[1] == "-c" {
		if template, ok := c.resolve(words[2]).(*hclsyntax.TemplateExpr); ok {
			return template
		}
	}
	return nil
}
