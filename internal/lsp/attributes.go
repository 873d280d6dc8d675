package lsp

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/internal/workflowtest"
	"github.com/flow/flow/sdk"
)

// attributes returns all that a block can hold. The schema leaves those of options to a plugin, and those of a mock
// to its stage.
func (q *query) attributes(p *place) []config.Attribute {
	var open []config.Attribute
	add := func(name string, t value.Type, description string, required bool) {
		attribute := p.declared(name)
		attribute.Rule.Type, attribute.Description = t, cmp.Or(description, attribute.Description)
		if required {
			attribute.Presence = config.Required
		}
		open = append(open, attribute)
	}
	switch {
	case p.schema.Type == "options":
		for _, option := range q.pluginOf(p.outer).Options {
			t, err := value.ParseType(option.Type)
			if err != nil {
				t = value.AnyType
			}
			add(option.Name, t, option.Description, option.Required)
		}
	case p.schema.Naming == config.ByPath && p.label() != "":
		written, _ := p.file.labelText(p.block)
		if steps := p.workflow().followPath(written); len(steps) > 0 {
			last := steps[len(steps)-1]
			if stage := last.in.sketch().Stage(last.name); stage != nil {
				for _, field := range workflowtest.MockType(stage).Fields {
					add(field.Name, field.Type, field.Description, false)
				}
			}
		}
	}
	return slices.Concat(p.schema.Attributes, open)
}

// attribute describes one attribute, with as exact a type as the files give it. An unknown one has no type.
func (q *query) attribute(p *place, name string) config.Attribute {
	attribute, all := p.declared(name), q.attributes(p)
	if i := slices.IndexFunc(all, func(a config.Attribute) bool { return a.Name == name }); i >= 0 {
		attribute = all[i]
	}
	switch t := &attribute.Rule.Type; {
	case attribute.Rule.Names == config.ADatum:
		*t, attribute.When = p.file.objectOf("data"), config.InStage // Only the object itself is taken as written.
	case attribute.Rule.Names == config.AnInput && p.file.called(p) != nil:
		*t = p.file.called(p).objectOf("input")
	case name == "default" && p.label() != "":
		if declared, known := p.file.sketch().TypeOf(p.schema.Type, p.label()); known {
			*t = declared
		}
	}
	return attribute
}

// objectOf returns the workflow's inputs or its data as the fields of an object.
func (f *file) objectOf(root string) value.Type {
	object := value.Type{Kind: value.Object}
	for _, name := range f.sketch().Names(root) {
		t, _ := f.sketch().TypeOf(root, name)
		object.Fields = append(object.Fields, value.Field{Name: name, Type: t, Description: f.describe(root, name)})
	}
	return object
}

// describe returns what the workflow's author or the schema says of root.name.
func (f *file) describe(root, name string) string {
	w := f.sketch()
	switch stage := w.Stage(name); {
	case root == "input" && w.Input(name) != nil:
		return w.Input(name).Description
	case root == "data" && w.Datum(name) != nil:
		return w.Datum(name).Description
	case root == "stage" && stage != nil:
		var own string
		if stage.Description != nil {
			own, _ = w.Text(stage.Description.Syntax)
		}
		return cmp.Or(own, config.FileSchema.Block(string(stage.Kind)).Description)
	}
	for _, field := range config.FixedNames[root] {
		if field.Name == name {
			return field.Description
		}
	}
	return ""
}

// pluginOf describes the producer or the runtime of a block. The description is empty if that is not known.
func (q *query) pluginOf(p *place) sdk.Description {
	w, given := p.file.sketch(), p.body.Attributes
	var description sdk.Description // The diagnostics say why a plugin cannot be asked.
	if producer := given["producer"]; producer != nil {
		description, _ = q.describer.Producer(p.file.usualText(producer.Expr), w.Plugins)
	} else if runtime := given["runtime"]; runtime != nil {
		description, _ = q.describer.Runtime(p.file.usualText(runtime.Expr), w.Plugins)
	} else if profile := given["profile"]; profile != nil {
		if settings := w.Profiles[p.file.usualText(profile.Expr)]; settings != nil && settings.Plain["runtime"] != nil {
			description, _ = q.describer.Runtime(p.file.usualText(settings.Plain["runtime"].Syntax), w.Plugins)
		}
	}
	return description
}

// usualText returns a constant, or the default of an input, or else "".
func (f *file) usualText(syntax hclsyntax.Expression) string {
	if config.IsReferenceTo(syntax, "input") {
		name, _ := config.KeyAt(syntax.Variables()[0], 1)
		if input := f.sketch().Input(name); input != nil && input.Default != nil {
			syntax = input.Default.Syntax
		}
	}
	text, _ := f.sketch().Text(syntax)
	return text
}
