package lsp

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/value"
)

// An expression is a cursor in the value of an attribute, with what can be read there.
type expression struct {
	*cursor
	word      hcl.Range
	attribute config.Attribute
	workflow  *file       // Its names are the ones that can be read.
	setting   config.Expr // It tells the checks where a reference stands.
	inTest    bool
}

func (q *query) expressionAt(p *place, given *hclsyntax.Attribute) *expression {
	word, attribute := q.file.wordAt(q.offset), q.attribute(p, given.Name)
	start := given.EqualsRange.End.Byte
	e := &expression{
		cursor: cursorAfter(q.file.Text[start:max(start, word.Start.Byte)]), word: word, attribute: attribute,
		workflow: cmp.Or(p.workflow(), q.file), inTest: q.file.kind == testFile,
		setting: config.Expr{Name: given.Name, When: attribute.When, Stage: p.stage(), PerItem: p.held().PerItem(given.Name)},
	}
	if e.setting.Stage == nil {
		e.setting.When = min(e.setting.When, config.InRun) // A stage that has no name yet has no self.
	}
	return e
}

// typeOf infers the type of an operand within the cursor's loops. It returns false if that cannot be read here.
func (e *expression) typeOf(operand string) (value.Type, bool) {
	if e.inTest && operand == "run" {
		return value.AnyType, e.setting.When >= config.InRun // There it is the run's summary.
	}
	w, loops := e.workflow.sketch(), e.loops()
	if len(loops) == 0 {
		return w.Infer(operand, e.setting)
	}
	looped := operand
	for _, l := range slices.Backward(loops) {
		looped = "[" + l.head + " : " + looped + "]"
	}
	t, valid := w.Infer(looped, e.setting)
	if !valid {
		return w.Infer(operand, e.setting) // The fault may be in the head of a loop.
	}
	for range loops {
		t = *cmp.Or(t.Element, &value.AnyType)
	}
	return t, true
}

// variables returns the roots and the variables of loops that can be read here.
func (e *expression) variables() (variables []value.Field) {
	for _, root := range slices.Sorted(maps.Keys(config.Roots)) {
		if _, readable := e.typeOf(root); readable {
			variables = append(variables, value.Field{Name: root, Description: config.RootDescriptions[root]})
		}
	}
	for _, l := range e.loops() {
		for _, name := range l.variables {
			t, _ := e.typeOf(name)
			variables = append(variables, value.Field{Name: name, Type: t})
		}
	}
	return variables
}

// isRoot is true of a root that no variable of a loop hides.
func (e *expression) isRoot(operand string) bool {
	_, isRoot := config.Roots[operand]
	return isRoot && !slices.ContainsFunc(e.loops(), func(l loop) bool { return slices.Contains(l.variables, operand) })
}

// fieldsOf returns what can follow an operand and a dot. It looks only at the names that are wanted.
func (e *expression) fieldsOf(operand string, wanted func(name string) bool) (fields []value.Field) {
	switch {
	case !e.isRoot(operand) || e.inTest && operand == "run":
		t, _ := e.typeOf(operand)
		return slices.DeleteFunc(slices.Clone(t.Fields), func(f value.Field) bool { return !wanted(f.Name) })
	case operand == "self" && e.setting.Stage != nil:
		fields = e.setting.Stage.SelfType().Fields
	default:
		for _, name := range e.workflow.sketch().Names(operand) {
			fields = append(fields, value.Field{Name: name})
		}
	}
	var readable []value.Field
	for _, field := range fields {
		if !wanted(field.Name) {
			continue
		}
		if t, valid := e.typeOf(operand + "." + field.Name); valid {
			field.Type, field.Description = t, cmp.Or(field.Description, e.workflow.describe(operand, field.Name))
			readable = append(readable, field)
		}
	}
	return readable
}

// expected returns the rule for what stands at the cursor, or at a key for the object that it is in.
func (e *expression) expected() config.Rule {
	if other, compared := e.comparedWith(); compared {
		t, _ := e.typeOf(other)
		return config.Rule{Type: t}
	}
	rule := e.attribute.Rule
	for _, f := range e.frames[1:] {
		switch field, isField := rule.Type.Field(f.key); {
		case f.kind == hclsyntax.TokenOQuote, f == e.inner() && e.atKey():
		case f.kind == hclsyntax.TokenOParen && !e.appliesToOperand(f.start-1):
		case f.kind == hclsyntax.TokenOBrace && f.inValue && isField:
			rule = config.Rule{Type: field.Type}
		case f.kind == hclsyntax.TokenOBrace && f.inValue && rule.Type.Kind == value.Map,
			f.kind == hclsyntax.TokenOBrack && !e.appliesToOperand(f.start-1) && rule.Type.Kind == value.List:
			rule.Type = *rule.Type.Element
		default:
			return config.Rule{Type: value.AnyType}
		}
	}
	return rule
}
