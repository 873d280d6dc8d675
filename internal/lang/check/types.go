package check

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/internal/lang/value"
)

// checkTypes comes after the subflows are loaded, since it reads their inputs and results.
func (c *checker) checkTypes() {
	for _, e := range c.w.Exprs {
		c.typeOfExpr(e)
	}
	c.w.ResultType = c.typeOfExpr(c.w.Result)
	for stage, inner := range c.w.Subflows {
		c.checkSubflowInput(stage, inner)
	}
}

func (c *checker) newInference(e *config.Expr) *inference {
	return &inference{checker: c, expr: e, parts: map[hclsyntax.Expression]value.Type{}}
}

// typeOfExpr checks an attribute the first time that it is asked for.
func (c *checker) typeOfExpr(e *config.Expr) value.Type {
	if e == nil {
		return value.AnyType
	}
	if c.inferred[e] != nil {
		return *c.inferred[e]
	}
	c.inferred[e] = &value.AnyType // This ends the recursion if a for_each reads its own stage.
	in := c.newInference(e)
	switch t, owner := in.infer(e.Syntax), e.Stage; {
	case owner != nil && e == owner.ForEach && isPrimitive(t):
		c.Diagnostics = append(c.Diagnostics, e.Invalid(config.ErrNotCollection))
	case e.Name == "run" && e.Type.Kind == value.List && t.IsText():
		c.Diagnostics = append(c.Diagnostics, e.Invalid(config.ErrRunIsText))
	default:
		in.expect(e.Syntax, e.Type, e.Name)
		c.inferred[e] = &t
	}
	return *c.inferred[e]
}

// expect reports the smallest part of an expression that cannot be converted as wanted.
func (in *inference) expect(syntax hclsyntax.Expression, want value.Type, what string) {
	got, before := in.infer(syntax), len(in.Diagnostics)
	if want.Kind == value.Any {
		return
	}
	switch n := syntax.(type) {
	case *hclsyntax.ConditionalExpr:
		in.expect(n.TrueResult, want, what)
		in.expect(n.FalseResult, want, what)
		return
	case *hclsyntax.TupleConsExpr:
		if want.Kind == value.List {
			for _, item := range n.Exprs {
				in.expect(item, *want.Element, what)
			}
			return
		}
	case *hclsyntax.ObjectConsExpr:
		for _, item := range n.Items {
			if key, written := config.WrittenText(item.KeyExpr); written {
				in.expect(item.ValueExpr, partOf(want, key), what)
			}
		}
	}
	why := misfit(got, want)
	if v, isLiteral := config.LiteralOf(syntax); isLiteral {
		if _, err := want.Fit(v, value.AsAssignment); err != nil {
			why = err.Error()
		}
	}
	if why != "" && len(in.Diagnostics) == before {
		in.Add(syntax.Range(), "Invalid "+what, "%s.", config.Capital(why))
	}
}

// compare refuses a comparison that can never hold.
func (in *inference) compare(a hclsyntax.Expression, aType value.Type, b hclsyntax.Expression, bType value.Type) {
	literal, isLiteral := config.LiteralOf(b)
	if _, turned := config.LiteralOf(a); turned {
		if !isLiteral {
			in.compare(b, bType, a, aType)
		}
		return
	}
	if !isLiteral || literal.Type() != cty.String {
		return
	}
	switch word := literal.AsString(); {
	case aType.Kind == value.Enum && !slices.Contains(aType.Values, word):
		in.Add(b.Range(), "Not in the enum", "The other side is %s, so it is never %q.%s",
			describeType(aType), word, suggest.Hint(word, aType.Values))
	case aType.Kind == value.Bool || aType.Kind == value.Number:
		hint := ""
		if _, err := aType.Fit(literal, value.AsAssignment); err == nil {
			hint = " Leave out the quotes."
		}
		in.Add(b.Range(), "Never equal", "The other side is %s, so it is never the string %q.%s",
			describeType(aType), word, hint)
	}
}

func (in *inference) checkContains(call *hclsyntax.FunctionCallExpr) {
	if len(call.Args) != 2 {
		return
	}
	list, wanted := call.Args[0], call.Args[1]
	if tuple, ok := list.(*hclsyntax.TupleConsExpr); ok {
		if _, isLiteral := config.LiteralOf(wanted); !isLiteral && in.infer(wanted).Kind == value.Enum {
			for _, item := range tuple.Exprs {
				in.compare(wanted, in.infer(wanted), item, in.infer(item))
			}
		}
		return
	}
	in.compare(list, elementOf(in.infer(list)), wanted, in.infer(wanted))
}

// checkSubflowInput checks the names and types of an input that is written out. Bind checks the values.
func (c *checker) checkSubflowInput(stage *config.Stage, inner *eval.Workflow) {
	written, at := stage.Subflow, stage.At
	if written.Inputs == nil {
		return
	}
	if written.Input != nil {
		at = written.Input.Range()
	}
	for name, e := range written.Inputs {
		if input := inner.Input(name); input != nil {
			c.newInference(written.Input).expect(e.Syntax, input.Type, "input of a subflow")
		} else {
			c.Add(e.Range(), "Unknown input of a subflow", "The workflow has no input %q.%s",
				name, suggest.Hint(name, inner.Names("input")))
		}
	}
	for _, input := range inner.Inputs {
		if input.Default == nil && written.Inputs[input.Name] == nil {
			c.Add(at, "Missing input of a subflow", "Give it in input, as %s = VALUE.", input.Name)
		}
	}
}
