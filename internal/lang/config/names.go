package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/value"
)

// Roots are the names with which a reference starts, and the first phase that has each.
var Roots = map[string]Phase{
	"path": AtLoad, "input": AtLaunch, "local": AtLaunch, "data": InRun, "stage": InRun, "run": InRun, "service": InRun,
	"self": InStage, "each": InStage,
}

// RootDescriptions says what each of the [Roots] holds.
var RootDescriptions = map[string]string{
	"path":    "This says where the workflow's files are.",
	"input":   "This holds the values that the run was given when it started.",
	"local":   "This holds the values that the locals blocks name.",
	"data":    "This holds the values that stages change with set.",
	"stage":   "This holds the latest result of each stage. If a stage may not have run, read it inside try.",
	"run":     "This describes the run so far.",
	"service": "This holds the port of each service.",
	"self":    "This is the latest result of this stage, with the number of the visit and any feedback.",
	"each":    "This is the item of for_each that the stage is working on.",
}

// SelfType is the type of self in a stage.
func (s *Stage) SelfType() value.Type {
	t := s.ResultType()
	t.Fields = append(t.Fields, value.Field{
		Name: "visit", Type: value.NumberType, Description: "This counts the run's visits to the stage, starting at 1.",
	})
	if s.Gate == nil {
		t.Fields = append(t.Fields, value.Field{
			Name: "feedback", Type: value.TextType, Description: "This is the feedback that waits for the next agent stage.",
		})
	}
	return t
}

// ValueType is the type of stage.NAME. A map stands for a list too, since both can be indexed.
func (s *Stage) ValueType() value.Type {
	if s.ForEach == nil {
		return s.ResultType()
	}
	return value.Type{Kind: value.Map, Element: new(s.ResultType())}
}

// IsAboutVisit is true of self.visit and self.feedback, which are no part of a result.
func IsAboutVisit(ref hcl.Traversal) bool {
	name, _ := KeyAt(ref, 1)
	return ref.RootName() == "self" && (name == "visit" || name == "feedback")
}

// Names lists what can follow a root other than self.
func (w *Definition) Names(root string) []string {
	names := typeOfFields(FixedNames[root]).FieldNames()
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
		names = slices.Sorted(maps.Keys(w.Locals))
	case "stage":
		names = slices.Sorted(maps.Keys(w.stages))
	case "service":
		for _, service := range w.Services {
			names = append(names, service.Name)
		}
	}
	return names
}

// NamesAt returns the one name that a reference reads after its root, or all if it names none.
func (w *Definition) NamesAt(ref hcl.Traversal) []string {
	if name, named := KeyAt(ref, 1); named {
		return []string{name}
	}
	return w.Names(ref.RootName())
}

// TypeOf returns the type of root.name, for a root other than self.
func (w *Definition) TypeOf(root, name string) (value.Type, bool) {
	switch {
	case root == "input" && w.Input(name) != nil:
		return w.Input(name).Type, true
	case root == "data" && w.Datum(name) != nil:
		return w.Datum(name).Type, true
	case root == "stage" && w.stages[name] != nil:
		return w.stages[name].ValueType(), true
	case root == "service":
		return typeOfFields(ServiceFields), w.Service(name) != nil
	case FixedNames[root] != nil:
		field, ok := typeOfFields(FixedNames[root]).Field(name)
		return field.Type, ok
	}
	return value.AnyType, root == "local" && w.Locals[name] != nil
}

// InputsOf returns the names of the inputs that expressions read, also through locals.
func (w *Definition) InputsOf(exprs ...*Expr) []string {
	inputs, seen := map[string]bool{}, map[*Expr]bool{nil: true}
	for queue := slices.Clone(exprs); len(queue) > 0; queue = queue[1:] {
		if e := queue[0]; !seen[e] {
			seen[e] = true
			for _, ref := range e.Refs {
				for _, name := range w.NamesAt(ref) {
					switch ref.RootName() {
					case "input":
						inputs[name] = true
					case "local":
						queue = append(queue, w.Locals[name])
					}
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(inputs))
}
