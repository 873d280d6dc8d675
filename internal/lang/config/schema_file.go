package config

import "github.com/flow/flow/internal/lang/value"

// FileSchema describes a workflow file.
var FileSchema = &Schema{
	Description: "One file holds one workflow, with its declarations and its stages.",
	Blocks: append([]*Schema{
		workflowBlock, inputBlock, dataBlock, localsBlock, pluginBlock, profileBlock, serviceBlock, parallelKind,
	}, workKinds...),
}

var workflowBlock = &Schema{
	Type: "workflow", Naming: Named, Description: "This block names the workflow and says what its runs give back.",
	Attributes: []Attribute{
		description,
		{"flow_version", AsWritten, aString, Optional, "The version of flow must meet this constraint."},
		{"max_cost_usd", AtLaunch, aBudget, Optional, "A run may spend this many US dollars on agents."},
		{"max_tokens", AtLaunch, aTokenLimit, Optional, "A run's agents may use this many tokens."},
		{"result", InRun, anything, Optional, "A run gives back this value, which is all of data by default."},
		{"present", InRun, aString, Optional, "This text is printed instead of the result's JSON."},
		{"finally", AsWritten, aString, Optional, "The code or subflow stage of this name runs as the run ends."},
	},
	Blocks: []*Schema{{
		Type: "step", Naming: Named, Description: "A step groups stages for showing progress.",
		Attributes: []Attribute{{"stages", AsWritten, aList, Required, "The stages of these names are in the step."}},
	}, {
		Type: "resume_check", Description: "A run is resumed only if this check passes.",
		Attributes: []Attribute{
			{"run", InRun, anArgv, NotNull, "The check passes if this program exits with 0."},
			{"condition", InRun, aBool, NotNull, "The check passes if this is true."},
			{"error_message", InRun, aString, Required, "This text says why the run cannot be resumed."},
		},
	}},
}

var description = Attribute{"description", AsWritten, aString, Optional, "This text tells people what it is for."}

var inputBlock = &Schema{
	Type: "input", Naming: Identified, Description: "An input is a value that is given when a run starts.",
	Attributes: []Attribute{
		description,
		{"type", AsWritten, aType, Optional, "The value must have this type, which is string by default."},
		{"default", AtLoad, anything, Optional, "This value is used if none is given. Without it, one must be."},
	},
	Blocks: []*Schema{{
		Type: "validation", Description: "A run starts only if the input passes this check.",
		Attributes: []Attribute{
			{"condition", AtLaunch, aBool, Required, "The input is valid if this is true."},
			{"error_message", AtLaunch, aString, Required, "This text says what is wrong with the input."},
		},
	}},
}

var dataBlock = &Schema{
	Type: "data", Naming: Identified, Description: "Data is a value that stages change with set.",
	Attributes: []Attribute{
		description,
		{"type", AsWritten, aType, Optional, "The value must have this type, which is any by default."},
		{"default", AtLaunch, anything, Optional, "A run starts with this value, or else with null."},
	},
}

var localsBlock = &Schema{
	Type: "locals", Description: "This block gives names to expressions over inputs and other locals.",
	AnyName: &Attribute{"", AtLaunch, Rule{Type: value.AnyType, Secret: true}, Optional, "It is read as local.NAME."},
}

var pluginBlock = &Schema{
	Type: "plugin", Naming: Named, Description: "This block says which versions of a plugin the workflow accepts.",
	Attributes: []Attribute{
		{"version", AsWritten, aString, Optional, "The plugin's version must meet this constraint."},
		{"tool_version", AsWritten, aString, Optional, "The program that the plugin drives must meet this constraint."},
	},
}

var serviceBlock = &Schema{
	Type: "service", Naming: Identified, Description: "A service is a program that runs beside the stages that list it.",
	Attributes: append(programAttributes(InRun), []Attribute{
		description,
		{"ready", InRun, anArgv, Optional, "The service is ready once this program exits with 0."},
		{"timeout", InRun, aDuration, Optional, "The service must be ready within this time."},
	}...),
	Limits: []Limit{needsProgram, needsAccess},
}

// ServiceFields describes what follows service.NAME in a reference.
var ServiceFields = []Field{{"port", value.NumberType, "The service is to listen on this port."}}

// FixedNames describes what follows those roots of a reference that are the same in every workflow.
var FixedNames = map[string][]Field{
	"path": {{"workflow", value.TextType, "This is the folder of the workflow's file."}},
	"each": {
		{"key", value.AnyType, "This is the item's index in a list, or its key in a map."},
		{"value", value.AnyType, "This is the item itself."},
	},
	"run": {
		{"id", value.TextType, "This identifies the run."},
		{"dir", value.TextType, "Stages now work in this directory."},
		{"files", value.TextType, "Stages can keep their files in this folder, which is the run's own."},
		{"cost_usd", value.NumberType, "The run is known to have cost this many US dollars so far."},
		{"unpriced_calls", value.NumberType, "The cost of this many calls is unknown."},
		{"changes", changesType, "The run has changed this so far, in the checkout where stages now work."},
		{"status", value.TextType, "This tells the finally stage how the run ends."},
		{"error", value.TextType, "This tells the finally stage why the run failed."},
	},
}
