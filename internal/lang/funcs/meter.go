package funcs

import (
	"fmt"
	"math"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

const (
	maxSteps = 2_000_000
	// templateSteps is what a template's file counts for, since it is read and parsed each time.
	templateSteps = 20
)

// A Meter holds one evaluation to the limits. Its zero value is ready for use.
type Meter struct {
	// Given are the values that the expression reads from a run. It may hold them besides what it makes.
	Given []cty.Value

	limit size
	steps int
}

// Evaluate returns an expression's value. HCL has no hook for limits, so what it evaluates is a copy with checks in it.
func (m *Meter) Evaluate(syntax hclsyntax.Expression, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return m.copyOf(syntax).Value(ctx)
}

// CountTemplate counts the use of a template's file.
func (m *Meter) CountTemplate() error { return m.count(templateSteps) }

func (m *Meter) count(steps int) error {
	if m.steps += steps; m.steps > maxSteps {
		return fmt.Errorf("the expression's loops and templates go %w of %d steps; do work of this size in a program",
			ErrLimit, maxSteps)
	}
	return nil
}

// hold adds a value to a sum, which must stay within the limit.
func (m *Meter) hold(sum *size, v cty.Value) error {
	before := *sum
	if sum.add(v, sizeLimit); sum.check(sizeLimit) == nil {
		return nil
	}
	if m.limit == (size{}) { // few expressions come this far, so only those measure what they were given
		m.limit = sizeLimit
		m.limit.add(cty.TupleVal(m.Given), size{math.MaxInt, math.MaxInt})
	}
	*sum = before
	sum.add(v, m.limit)
	return sum.check(m.limit)
}

// A hook is a node whose value comes from a function.
type hook struct {
	*hclsyntax.ParenthesesExpr
	value func(*hcl.EvalContext) (cty.Value, hcl.Diagnostics)
}

func (h hook) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) { return h.value(ctx) }

func newHook(of hclsyntax.Expression, value func(*hcl.EvalContext) (cty.Value, hcl.Diagnostics)) hook {
	return hook{&hclsyntax.ParenthesesExpr{Expression: of, SrcRange: of.Range()}, value}
}

// Marked returns an expression whose value is that of another, with a mark.
func Marked(syntax hclsyntax.Expression, mark any) hclsyntax.Expression {
	return MarkedExpr{&hclsyntax.ParenthesesExpr{Expression: syntax, SrcRange: syntax.Range()}, mark}
}

// A MarkedExpr is what [Marked] returns.
type MarkedExpr struct {
	*hclsyntax.ParenthesesExpr
	mark any
}

// Value returns the marked value.
func (e MarkedExpr) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := e.Expression.Value(ctx)
	return v.Mark(e.mark), diags
}

// checked returns an expression that fails if check refuses its value.
func checked(syntax hclsyntax.Expression, check func(cty.Value) error) hclsyntax.Expression {
	return newHook(syntax, func(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
		v, diags := syntax.Value(ctx)
		if diags.HasErrors() {
			return v, diags
		}
		if err := check(v); err != nil {
			return cty.DynamicVal, hcl.Diagnostics{{
				Severity: hcl.DiagError, Summary: "Too large", Detail: fmt.Sprintf("Here %s.", err),
				Subject: syntax.Range().Ptr(), Extra: err,
			}}
		}
		return v, diags
	})
}

// A gathering is a node that holds the values of several parts at once.
type gathering struct {
	meter *Meter
	// A loop stops at any error, which it would only repeat. Other nodes stop at a fault.
	isLoop  bool
	sum     size
	stopped bool
}

// whole returns the node itself, which starts afresh each time that it is evaluated.
func (g *gathering) whole(syntax hclsyntax.Expression) hclsyntax.Expression {
	return newHook(syntax, func(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
		g.sum, g.stopped = size{}, false
		return syntax.Value(ctx)
	})
}

// step returns a copy of a child that is skipped once the node has stopped.
func (g *gathering) step(syntax hclsyntax.Expression, check func(cty.Value) error) hclsyntax.Expression {
	if syntax == nil {
		return nil
	}
	syntax = checked(g.meter.copyOf(syntax), check)
	return newHook(syntax, func(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
		if g.stopped {
			return cty.DynamicVal, nil
		}
		v, diags := syntax.Value(ctx)
		g.stopped = g.isLoop && diags.HasErrors() || FirstFault(diags) != nil
		return v, diags
	})
}

// part is step for a child whose value the node holds.
func (g *gathering) part(syntax hclsyntax.Expression) hclsyntax.Expression {
	return g.step(syntax, func(v cty.Value) error { return g.meter.hold(&g.sum, v) })
}

func each(exprs []hclsyntax.Expression, f func(hclsyntax.Expression) hclsyntax.Expression) []hclsyntax.Expression {
	results := make([]hclsyntax.Expression, len(exprs))
	for i, e := range exprs {
		results[i] = f(e)
	}
	return results
}

func (m *Meter) copyOf(syntax hclsyntax.Expression) hclsyntax.Expression {
	switch n := syntax.(type) {
	case *hclsyntax.ParenthesesExpr:
		return m.copyOf(n.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return m.copyOf(n.Wrapped)
	case MarkedExpr:
		return Marked(m.copyOf(n.Expression), n.mark)
	case *hclsyntax.TemplateJoinExpr:
		return &hclsyntax.TemplateJoinExpr{Tuple: m.copyOf(n.Tuple)}
	case *hclsyntax.RelativeTraversalExpr:
		c := *n
		c.Source = m.copyOf(n.Source)
		return &c
	case *hclsyntax.IndexExpr:
		c := *n
		c.Collection, c.Key = m.copyOf(n.Collection), m.copyOf(n.Key)
		return &c
	case *hclsyntax.SplatExpr:
		c := *n
		c.Source, c.Each = m.copyOf(n.Source), m.copyOf(n.Each)
		return &c
	case *hclsyntax.ConditionalExpr:
		c := *n
		c.Condition, c.TrueResult, c.FalseResult = m.copyOf(n.Condition), m.copyOf(n.TrueResult), m.copyOf(n.FalseResult)
		return &c
	case *hclsyntax.UnaryOpExpr:
		c := *n
		c.Val = m.operand(n.Val, n.Op.Type)
		return &c
	case *hclsyntax.BinaryOpExpr:
		c, operands := *n, n.Op.Impl.Params()[0].Type
		if n.Op.ShortCircuit != nil {
			c.Op = awaitingUnknown(n.Op)
		}
		if c.LHS, c.RHS = m.operand(n.LHS, operands), m.operand(n.RHS, operands); n.Op.Type == cty.Number {
			return checked(&c, checkNumber)
		}
		return &c
	}
	return m.copyOfGathering(syntax)
}

// operand copies an expression whose value will be converted to a type.
func (m *Meter) operand(syntax hclsyntax.Expression, to cty.Type) hclsyntax.Expression {
	if to == cty.Number {
		return checked(m.copyOf(syntax), checkNumber)
	}
	return m.copyOf(syntax)
}

func (m *Meter) copyOfGathering(syntax hclsyntax.Expression) hclsyntax.Expression {
	g := &gathering{meter: m}
	switch n := syntax.(type) {
	case *hclsyntax.TemplateExpr:
		if n.IsStringLiteral() {
			return n
		}
		c := *n
		c.Parts = each(n.Parts, g.part)
		return g.whole(&c)
	case *hclsyntax.TupleConsExpr:
		c := *n
		c.Exprs = each(n.Exprs, g.part)
		return g.whole(&c)
	case *hclsyntax.ObjectConsExpr:
		c := *n
		c.Items = make([]hclsyntax.ObjectConsItem, len(n.Items))
		for i, item := range n.Items {
			c.Items[i] = hclsyntax.ObjectConsItem{KeyExpr: g.part(item.KeyExpr), ValueExpr: g.part(item.ValueExpr)}
		}
		return g.whole(&c)
	case *hclsyntax.ObjectConsKeyExpr:
		if _, isName := n.Wrapped.(*hclsyntax.ScopeTraversalExpr); !isName && hcl.ExprAsKeyword(n) == "" {
			return m.copyOf(n.Wrapped)
		}
	case *hclsyntax.ForExpr:
		c := *n
		g.isLoop = true
		c.CollExpr, c.CondExpr = g.step(n.CollExpr, m.countElements), g.step(n.CondExpr, func(cty.Value) error { return nil })
		c.KeyExpr, c.ValExpr = g.part(n.KeyExpr), g.part(n.ValExpr)
		return g.whole(&c)
	case *hclsyntax.FunctionCallExpr:
		return m.copyOfCall(n, g)
	}
	return syntax
}

func (m *Meter) countElements(collection cty.Value) error {
	collection, _ = collection.Unmark()
	if !collection.IsKnown() || collection.IsNull() || !collection.CanIterateElements() {
		return nil
	}
	return m.count(collection.LengthInt())
}

func (m *Meter) copyOfCall(call *hclsyntax.FunctionCallExpr, g *gathering) hclsyntax.Expression {
	c := *call
	if call.Name == "try" || call.Name == "can" { // which hold one value at a time
		c.Args = each(call.Args, m.copyOf)
		return &c
	}
	c.Args = each(call.Args, g.part)
	return checked(g.whole(&c), func(result cty.Value) error {
		if result.Type() == cty.Number {
			return checkNumber(result)
		}
		return m.hold(&size{}, result)
	})
}
