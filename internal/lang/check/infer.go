package check

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/value"
)

// An inference works out the types of one attribute's parts, and reports what is wrong whatever
// the values are. HCL's own evaluation with unknown values would not: it does not enter a loop
// over them, and try hides what it finds. A type that cannot be told is any, which fits everything.
type inference struct {
	*checker
	expr      *config.Expr
	parts     map[hclsyntax.Expression]value.Type
	variables map[string]value.Type // These are the variables of the enclosing for expressions.
}

func (in *inference) infer(syntax hclsyntax.Expression) value.Type {
	t, known := in.parts[syntax]
	if !known {
		t = in.inferAfresh(syntax)
		in.parts[syntax] = t
	}
	return t
}

func (in *inference) inferAfresh(syntax hclsyntax.Expression) value.Type {
	switch n := syntax.(type) {
	case *hclsyntax.LiteralValueExpr:
		return typeOfCty(n.Val.Type())
	case *hclsyntax.ParenthesesExpr:
		return in.infer(n.Expression)
	case eval.ConstantPath:
		return in.infer(n.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return in.infer(n.Wrapped)
	case *hclsyntax.TemplateExpr:
		for _, part := range n.Parts {
			in.expect(part, value.TextType, "value in a template")
		}
		return value.TextType
	case *hclsyntax.TemplateJoinExpr:
		in.infer(n.Tuple)
		return value.TextType
	case *hclsyntax.ScopeTraversalExpr:
		return in.reference(n.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		holder := hcl.Traversal{hcl.TraverseRoot{SrcRange: n.Source.Range()}}
		return in.checkFields(append(holder, n.Traversal...), 1, in.infer(n.Source))
	case *hclsyntax.IndexExpr:
		in.expect(n.Key, value.TextType, "index")
		return elementOf(in.collection(n.Collection))
	case *hclsyntax.SplatExpr:
		return in.splat(n)
	case *hclsyntax.ForExpr:
		return in.loop(n)
	case *hclsyntax.TupleConsExpr:
		return holding(value.List, in.either(n.Exprs...))
	case *hclsyntax.ObjectConsExpr:
		return in.object(n)
	case *hclsyntax.ConditionalExpr:
		in.expect(n.Condition, value.BoolType, "condition")
		return in.either(n.TrueResult, n.FalseResult)
	case *hclsyntax.UnaryOpExpr:
		in.expect(n.Val, typeOfCty(n.Op.Type), "operand")
		return typeOfCty(n.Op.Type)
	case *hclsyntax.BinaryOpExpr:
		if operand := typeOfCty(n.Op.Impl.Params()[0].Type); operand.Kind == value.Any { // It is == or !=.
			in.compare(n.LHS, in.infer(n.LHS), n.RHS, in.infer(n.RHS))
		} else {
			in.expect(n.LHS, operand, "operand")
			in.expect(n.RHS, operand, "operand")
		}
		return typeOfCty(n.Op.Type)
	case *hclsyntax.FunctionCallExpr:
		return in.call(n)
	}
	return value.AnyType
}

func typeOfCty(t cty.Type) value.Type {
	switch {
	case t == cty.String:
		return value.TextType
	case t == cty.Number:
		return value.NumberType
	case t == cty.Bool:
		return value.BoolType
	case t.IsListType():
		return holding(value.List, typeOfCty(t.ElementType()))
	}
	return value.AnyType
}

func (in *inference) reference(ref hcl.Traversal) value.Type {
	root, owner := ref.RootName(), in.expr.Stage
	if t, bound := in.variables[root]; bound {
		return in.checkFields(ref, 1, t)
	}
	name, named := config.KeyAt(ref, 1)
	t, _ := in.w.TypeOf(root, name)
	switch {
	case in.misread[ref.SourceRange()]:
		return value.AnyType
	case root == "self" && (config.IsAboutVisit(ref) || in.expr.JudgesPoll() || len(ref) == 1 && owner.ForEach == nil):
		return in.checkFields(ref, 1, owner.SelfType())
	case root == "self":
		return in.checkFields(ref, 1, in.stageType(owner))
	case !named && (root == "input" || root == "data"):
		var fields []value.Field
		for _, name := range in.w.Names(root) {
			t, _ := in.w.TypeOf(root, name)
			fields = append(fields, value.Field{Name: name, Type: t})
		}
		return objectOf(fields)
	case !named:
		return value.AnyType
	case root == "local":
		t = in.typeOfExpr(in.w.Locals[name])
	case root == "stage":
		t = in.stageType(in.w.Stage(name))
	case root == "each" && owner != nil && name == "key":
		t = keyOf(in.typeOfExpr(owner.ForEach))
	case root == "each" && owner != nil:
		t = elementOf(in.typeOfExpr(owner.ForEach))
	}
	return in.checkFields(ref, 2, t)
}

// stageType is the type of stage.NAME, with what is known of its subflow and its for_each.
func (c *checker) stageType(stage *config.Stage) value.Type {
	t := stage.ResultType()
	if inner := c.w.Subflows[stage]; inner != nil {
		t.Fields[slices.Index(t.FieldNames(), "result")].Type = inner.ResultType
	}
	if stage.ForEach == nil {
		return t
	}
	switch c.typeOfExpr(stage.ForEach).Kind {
	case value.List:
		return holding(value.List, t)
	case value.Map, value.Object:
		return holding(value.Map, t)
	}
	return holding(someCollection, t)
}

// collection infers something that is indexed or looped over.
func (in *inference) collection(syntax hclsyntax.Expression) value.Type {
	t := in.infer(syntax)
	if isPrimitive(t) {
		in.Add(syntax.Range(), "Not a collection", "Expected a list or a map, got %s.", describeType(t))
	}
	return t
}

func (in *inference) splat(n *hclsyntax.SplatExpr) value.Type {
	item := in.infer(n.Source) // What is no list counts as a list of itself.
	if item.Kind == value.Map {
		item = value.AnyType
	} else if item.Element != nil {
		item = *item.Element
	}
	in.parts[n.Item] = item
	// Messages quote the item by its range, which is only the [*].
	marker := n.Item.SrcRange
	n.Item.SrcRange = hcl.RangeBetween(n.Source.Range(), marker)
	defer func() { n.Item.SrcRange = marker }()
	return holding(value.List, in.infer(n.Each))
}

func (in *inference) loop(n *hclsyntax.ForExpr) value.Type {
	over, body := in.collection(n.CollExpr), *in
	body.variables = map[string]value.Type{}
	maps.Copy(body.variables, in.variables)
	body.variables[n.KeyVar], body.variables[n.ValVar] = keyOf(over), elementOf(over)
	if n.CondExpr != nil {
		body.expect(n.CondExpr, value.BoolType, "condition")
	}
	t := body.infer(n.ValExpr)
	if n.KeyExpr == nil {
		return holding(value.List, t)
	}
	if body.expect(n.KeyExpr, value.TextType, "key"); n.Group {
		t = holding(value.List, t)
	}
	return holding(value.Map, t)
}

// object takes one whose keys are not all distinct plain names for a table.
func (in *inference) object(n *hclsyntax.ObjectConsExpr) value.Type {
	var fields []value.Field
	var values []hclsyntax.Expression
	names := map[string]bool{}
	for _, item := range n.Items {
		values = append(values, item.ValueExpr)
		if name, written := config.WrittenText(item.KeyExpr); written && hclsyntax.ValidIdentifier(name) {
			names[name] = true
			fields = append(fields, value.Field{Name: name, Type: in.infer(item.ValueExpr)})
		} else if key, ok := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr); ok && !written {
			in.expect(key.Wrapped, value.TextType, "key")
		}
	}
	if len(names) == 0 || len(names) < len(n.Items) {
		return holding(value.Map, in.either(values...))
	}
	return objectOf(fields)
}

// either is the type of a value that is one of several. The usual
// fallbacks, which are null, [] and a word, hide nothing about the others.
func (in *inference) either(choices ...hclsyntax.Expression) value.Type {
	var types []value.Type
	var words []string
	var emptyList bool
	for _, choice := range choices {
		v, isLiteral := config.LiteralOf(choice)
		switch tuple, isTuple := choice.(*hclsyntax.TupleConsExpr); {
		case isLiteral && v.IsNull():
		case isLiteral && v.Type() == cty.String:
			words = append(words, v.AsString())
		case isTuple && len(tuple.Exprs) == 0:
			emptyList = true
		default:
			types = append(types, in.infer(choice))
		}
	}
	t := unifyAll(types)
	switch {
	case emptyList && (t.Kind != value.List || words != nil):
		return value.AnyType
	case words == nil:
		return t
	case types == nil:
		return value.TextType
	}
	return unify(t, value.Type{Kind: value.Enum, Values: words})
}

func (in *inference) call(n *hclsyntax.FunctionCallExpr) value.Type {
	for _, arg := range n.Args {
		in.infer(arg)
	}
	if n.ExpandFinal || len(n.Args) == 0 {
		return value.AnyType
	}
	if f, known := eval.PureFunctions().Functions[n.Name]; known {
		params := f.Params()
		for i, arg := range n.Args {
			if i < len(params) {
				in.expect(arg, typeOfCty(params[i].Type), "argument of "+n.Name)
			} else if rest := f.VarParam(); rest != nil {
				in.expect(arg, typeOfCty(rest.Type), "argument of "+n.Name)
			}
		}
	}
	switch first := in.infer(n.Args[0]); n.Name {
	case "try":
		return in.either(n.Args...)
	case "concat", "coalescelist":
		return holding(value.List, elementOf(in.either(n.Args...)))
	case "distinct", "reverse", "slice", "tolist", "values":
		return holding(value.List, elementOf(first))
	case "toset":
		return holding(someCollection, elementOf(first))
	case "element", "one":
		return elementOf(first)
	case "contains":
		in.checkContains(n)
		return value.BoolType
	case "alltrue", "anytrue", "can", "endswith", "fileexists", "startswith", "strcontains", "tobool":
		return value.BoolType
	case "abs", "ceil", "floor", "index", "length", "max", "min", "parseint", "sum", "tonumber":
		return value.NumberType
	case "compact", "formatlist", "keys", "sort", "split":
		return value.TextListType
	case "range":
		return holding(value.List, value.NumberType)
	case "basename", "chomp", "cutdiff", "dirname", "env", "file", "format", "join", "jsonencode", "lower", "replace",
		"secret", "substr", "templatefile", "tostring", "trim", "trimprefix", "trimspace", "trimsuffix", "upper":
		return value.TextType
	}
	return value.AnyType
}
