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
		{Name: "workflow", Rule: aString, Presence: config.Required, Description: "The workflow at this path is run."},
		{Name: "input", When: config.AtLoad, Rule: anything, Description: "The workflow is given these inputs."},
		{Name: "files", When: config.AtLoad, Rule: config.Rule{Type: value.TextMapType},
			Description: "The test's repository holds these texts, by path."},
	},
	Blocks: []*config.Schema{{
		Type: "mock", Naming: config.ByPath, Description: "A mock stands in for one visit to a stage.",
		AnyName: &config.Attribute{When: config.AtLoad, Rule: anything, Description: "The result has this field."},
	}, {
		Type: "assert", Description: "An assert judges the run once it has ended.",
		Attributes: []config.Attribute{
			{Name: "condition", When: config.InRun, Rule: config.Rule{Type: value.BoolType}, Presence: config.Required,
				Description: "The test fails unless this is true."},
			{Name: "error_message", When: config.InRun, Rule: aString, Description: "This text says what is wrong."},
		},
	}},
}}}
