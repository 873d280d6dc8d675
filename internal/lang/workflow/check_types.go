package workflow

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/internal/lang/value"
)

// checkTypes comes after the subflows are loaded, since it reads their inputs and results.
func (d *decoder) checkTypes() {
	if d.circular {
		return
	}
	for _, e := range d.exprs {
		d.typeOfExpr(e)
	}
	d.w.resultType = d.typeOfExpr(d.w.Result)
	for stage, inner := range d.w.subflows {
		d.checkSubflowInput(stage, inner)
	}
}

func (d *decoder) newInference(e *Expr) *inference {
	return &inference{decoder: d, expr: e, parts: map[hclsyntax.Expression]value.Type{}}
}

// typeOfExpr checks an attribute the first time that it is asked for.
func (d *decoder) typeOfExpr(e *Expr) value.Type {
	if e == nil {
		return anyType
	}
	if e.inferred != nil {
		return *e.inferred
	}
	e.inferred = &anyType // a for_each can read its own stage
	in := d.newInference(e)
	switch t, owner := in.infer(e.syntax), d.owners[e]; {
	case owner != nil && e == owner.ForEach && isPrimitive(t):
		d.diags = append(d.diags, e.invalid(collection(cty.False)))
	case e.name == "run" && e.want.Kind == value.List && t.IsText():
		d.diags = append(d.diags, e.invalid(errRunIsText))
	default:
		in.expect(e.syntax, e.want, e.name)
		e.inferred = &t
	}
	return *e.inferred
}

// expect reports the smallest part of an expression that cannot be converted as wanted.
func (in *inference) expect(syntax hclsyntax.Expression, want value.Type, what string) {
	got, before := in.infer(syntax), len(in.diags)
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
			if key, written := writtenKey(item); written {
				in.expect(item.ValueExpr, partOf(want, key), what)
			}
		}
	}
	why := misfit(got, want)
	if v, isLiteral := literalOf(syntax); isLiteral {
		if _, err := want.Fit(v, value.AsAssignment); err != nil {
			why = err.Error()
		}
	}
	if why != "" && len(in.diags) == before {
		in.fail(syntax.Range(), "Invalid "+what, "%s.", capital(why))
	}
}

// compare refuses a comparison that can never hold.
func (in *inference) compare(a hclsyntax.Expression, aType value.Type, b hclsyntax.Expression, bType value.Type) {
	literal, isLiteral := literalOf(b)
	if _, turned := literalOf(a); turned {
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
		in.fail(b.Range(), "Not in the enum", "The other side is %s, so it is never %q.%s",
			describeType(aType), word, suggest.Hint(word, aType.Values))
	case aType.Kind == value.Bool || aType.Kind == value.Number:
		hint := ""
		if _, err := aType.Fit(literal, value.AsAssignment); err == nil {
			hint = " Leave out the quotes."
		}
		in.fail(b.Range(), "Never equal", "The other side is %s, so it is never the string %q.%s",
			describeType(aType), word, hint)
	}
}

func (in *inference) checkContains(call *hclsyntax.FunctionCallExpr) {
	if len(call.Args) != 2 {
		return
	}
	list, wanted := call.Args[0], call.Args[1]
	if tuple, ok := list.(*hclsyntax.TupleConsExpr); ok {
		if _, isLiteral := literalOf(wanted); !isLiteral && in.infer(wanted).Kind == value.Enum {
			for _, item := range tuple.Exprs {
				in.compare(wanted, in.infer(wanted), item, in.infer(item))
			}
		}
		return
	}
	in.compare(list, elementOf(in.infer(list)), wanted, in.infer(wanted))
}

// checkSubflowInput checks the names and types of an input that is written out. Bind checks the values.
func (d *decoder) checkSubflowInput(stage *Stage, inner *Workflow) {
	written, at := stage.Subflow, stage.at
	if written.inputs == nil {
		return
	}
	if written.input != nil {
		at = written.input.syntax.Range()
	}
	for name, e := range written.inputs {
		if input := inner.Input(name); input != nil {
			d.newInference(written.input).expect(e.syntax, input.Type, "input of a subflow")
		} else {
			d.fail(e.syntax.Range(), "Unknown input of a subflow", "The workflow has no input %q.%s",
				name, suggest.Hint(name, inner.names("input")))
		}
	}
	for _, input := range inner.Inputs {
		if input.Default == nil && written.inputs[input.Name] == nil {
			d.fail(at, "Missing input of a subflow", "Give it in input, as %s = VALUE.", input.Name)
		}
	}
}
