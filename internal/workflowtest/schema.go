package workflowtest

import (
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/value"
)

var (
	anything = config.Rule{Type: value.AnyType}
	aString  = config.Rule{Type: value.TextType}
)

// FileSchema describes a file of tests.
var FileSchema = &config.Schema{Description: "A file of tests holds test blocks.", Blocks: []*config.Schema{{
	Type: "test", Naming: config.Named, Description: "A test runs a workflow with some of its stages mocked.",
	Attributes: []config.Attribute{
		{Name: "workflow", Rule: aString.Naming(config.AWorkflowFile), Presence: config.Required,
			Description: "This is the path of the workflow to test, relative to this file's folder."},
		{Name: "input", When: config.AtLoad, Rule: anything.Naming(config.AnInput),
			Description: "The workflow is given these inputs."},
		{Name: "files", When: config.AtLoad, Rule: config.Rule{Type: value.TextMapType},
			Description: "The test's Git repository starts with these files. Each key is a path, and each value its text."},
	},
	Blocks: []*config.Schema{{
		Type: "mock", Naming: config.ByPath,
		Description: "A mock gives the result of a stage without running it. Several mocks answer its visits in turn.",
		AnyName: &config.Attribute{When: config.AtLoad, Rule: anything,
			Description: "The result of the mocked stage has this field."},
	}, {
		Type: "assert", Description: "An assert block checks a condition once the run has ended.",
		Attributes: []config.Attribute{
			{Name: "condition", When: config.InRun, Rule: config.Rule{Type: value.BoolType}, Presence: config.Required,
				Description: "The test fails unless this is true."},
			{Name: "error_message", When: config.InRun, Rule: aString,
				Description: "This text is shown if the condition is false."},
		},
	}},
}}}
