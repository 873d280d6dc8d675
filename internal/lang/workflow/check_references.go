package workflow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/internal/lang/value"
)

var runType = value.Type{Kind: value.Object, Fields: []value.Field{
	{Name: "id", Type: textType},
	{Name: "dir", Type: textType},
	{Name: "files", Type: textType},
	{Name: "cost_usd", Type: numberType},
	{Name: "unpriced_calls", Type: numberType},
	{Name: "status", Type: textType},
	{Name: "error", Type: textType},
}}

// selfType is the type of self in a stage.
func (s *Stage) selfType() value.Type {
	t := s.ResultType()
	t.Fields = append(t.Fields, value.Field{Name: "visit", Type: numberType})
	if s.Gate == nil {
		t.Fields = append(t.Fields, value.Field{Name: "feedback", Type: textType})
	}
	return t
}

// valueType is the type of stage.NAME. A map stands for a list too, since both can be indexed.
func (s *Stage) valueType() value.Type {
	if s.ForEach == nil {
		return s.ResultType()
	}
	return value.Type{Kind: value.Map, Element: new(s.ResultType())}
}

// isAboutVisit is true of self.visit and self.feedback, which are no part of a result.
func isAboutVisit(ref hcl.Traversal) bool {
	name, _ := keyAt(ref, 1)
	return ref.RootName() == "self" && (name == "visit" || name == "feedback")
}

// names lists what can follow a root other than self.
func (w *Workflow) names(root string) []string {
	var names []string
	switch root {
	case "input":
		for _, input := range w.Inputs {
			names = append(names, input.Name)
		}
	case "data":
		for _, data := range w.Data {
			names = append(names, data.Name)
		}
	case "local":
		names = slices.Sorted(maps.Keys(w.locals))
	case "stage":
		names = slices.Sorted(maps.Keys(w.stages))
	case "service":
		for _, service := range w.Services {
			names = append(names, service.Name)
		}
	case "each":
		names = []string{"key", "value"}
	case "run":
		names = runType.FieldNames()
	case "path":
		names = []string{"workflow"}
	}
	return names
}

// namesAt returns the one name that a reference reads after its root, or all if it names none.
func (w *Workflow) namesAt(ref hcl.Traversal) []string {
	if name, named := keyAt(ref, 1); named {
		return []string{name}
	}
	return w.names(ref.RootName())
}

// typeOf returns the type of root.name, for a root other than self.
func (w *Workflow) typeOf(root, name string) (value.Type, bool) {
	switch {
	case root == "input" && w.Input(name) != nil:
		return w.Input(name).Type, true
	case root == "data" && w.Datum(name) != nil:
		return w.Datum(name).Type, true
	case root == "stage" && w.stages[name] != nil:
		return w.stages[name].valueType(), true
	case root == "service":
		return value.Type{Kind: value.Object, Fields: []value.Field{{Name: "port", Type: numberType}}}, w.Service(name) != nil
	case root == "each":
		return anyType, name == "key" || name == "value"
	case root == "run":
		field, ok := runType.Field(name)
		return field.Type, ok
	case root == "path":
		return textType, name == "workflow"
	}
	return anyType, root == "local" && w.locals[name] != nil
}

func (d *decoder) checkReferences(e *Expr) {
	for _, ref := range e.refs {
		root, before := ref.RootName(), len(d.diags)
		name, named := keyAt(ref, 1)
		switch earliest, known := roots[root]; {
		case !known:
			d.fail(ref[0].SourceRange(), "Unknown name", "There is nothing called %q.%s", root, d.rootHint(ref))
		case root == "each" && !e.perItem:
			d.fail(ref.SourceRange(), "Not known here",
				"each is for the work of a stage with for_each, not for its set, move_to or edges.")
		case earliest > e.phase && root != "each":
			d.fail(ref.SourceRange(), "Not known here", "The value of %s cannot read %s: %s.", e.name, root, e.phase.limit())
		case root == "run" && (name == "status" || name == "error") && (d.w.Finally == nil || d.owners[e] != d.w.Finally):
			d.fail(ref.SourceRange(), "Not known here", "Only the finally stage can read run.%s.", name)
		case root == "self" && d.owners[e].ForEach != nil && !isAboutVisit(ref):
			d.checkSelfAsCollection(e, ref)
		case root == "self":
			d.checkFields(ref, 1, d.owners[e].selfType())
		case named:
			if t, declared := d.w.typeOf(root, name); declared && root == "stage" {
				d.checkResult(ref, 2, d.w.stages[name])
			} else if declared {
				d.checkFields(ref, 2, t)
			} else {
				d.fail(ref[:2].SourceRange(), "Unknown "+root, "There is no %s.%s.%s", root, name,
					suggest.Hint(name, d.w.names(root)))
			}
		}
		if len(d.diags) > before {
			d.misread[ref.SourceRange()] = true
		}
	}
}

func (d *decoder) checkSelfAsCollection(e *Expr, ref hcl.Traversal) {
	if stage := d.owners[e]; e.perItem || slices.ContainsFunc(e.refs, isAboutVisit) {
		d.fail(ref.SourceRange(), "Not known here", "Here self has only visit and feedback; the results are stage.%s.",
			stage.Name)
	} else {
		d.checkResult(ref, 1, stage)
	}
}

func (d *decoder) checkResult(ref hcl.Traversal, step int, stage *Stage) {
	if step < len(ref) && stage.ForEach != nil {
		attribute, _ := ref[step].(hcl.TraverseAttr)
		if _, isField := stage.ResultType().Field(attribute.Name); isField {
			d.fail(ref[step].SourceRange(), "Unknown field", "%q has a for_each, so its result is a list or a map. "+
				"Write [for result in stage.%[1]s : result.%s].", stage.Name, attribute.Name)
			return
		}
	}
	d.checkFields(ref, step, stage.valueType())
}

func (p phase) limit() string {
	switch p {
	case atLoad:
		return "an input's default stands by itself"
	case atLaunch:
		return "it is fixed at launch, so it reads only inputs and locals"
	}
	return "it belongs to no stage"
}

func (d *decoder) rootHint(ref hcl.Traversal) string {
	word := ref.RootName()
	if before, _ := d.w.source.lineAround(ref.SourceRange().Start.Byte); len(ref) == 1 && strings.HasSuffix(before, "${") {
		if _, declared := d.w.typeOf("input", word); !declared {
			return escapeHint
		}
	}
	for _, root := range []string{"input", "local", "data", "stage"} {
		if _, declared := d.w.typeOf(root, word); declared {
			return fmt.Sprintf(" Did you mean %s.%s?", root, word)
		}
	}
	return suggest.Hint(word, slices.Collect(maps.Keys(roots)))
}

// checkFields follows a reference from one of its steps down through a type, and returns the type at its end.
func (d *decoder) checkFields(ref hcl.Traversal, step int, t value.Type) value.Type {
	for ; step < len(ref) && t.Kind != value.Any; step++ {
		name, named := keyAt(ref, step)
		_, dotted := ref[step].(hcl.TraverseAttr)
		holder := ref[:step].SourceRange().SliceBytes(d.w.source.text)
		switch field, found := t.Field(name); {
		case found:
			t = field.Type
		case t.Kind == value.Map, t.Kind == someCollection, t.Kind == value.List && !dotted:
			t = *t.Element
		case t.Kind == value.Object && named:
			d.fail(ref[step].SourceRange(), "Unknown field", "%s has no field %q.%s", holder, name,
				suggest.Hint(name, t.FieldNames()))
			return anyType
		default:
			d.fail(ref[step].SourceRange(), "Unknown field", "%s has the type %s, which has no such part.", holder, t)
			return anyType
		}
	}
	return t
}
