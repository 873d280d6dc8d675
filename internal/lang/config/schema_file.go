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
		{"flow_version", AsWritten, aString, Optional,
			`The workflow runs only on a version of flow that meets this constraint, such as ">= 0.1".`},
		{"max_cost_usd", AtLaunch, aBudget, Optional, "A run may spend at most this many US dollars on agents."},
		{"max_tokens", AtLaunch, aTokenLimit, Optional, "A run's agents may use at most this many tokens."},
		{"result", InRun, anything, Optional,
			"This value is the result of a run. By default it is an object with all the data."},
		{"present", InRun, aString, Optional, "When a run ends, flow prints this text instead of the result as JSON."},
		{"finally", AsWritten, aStageName, Optional,
			"This names a code or subflow stage that runs when the run ends, for example to clean up."},
	},
	Blocks: []*Schema{{
		Type: "step", Naming: Named,
		Description: "A step groups stages under one name, which flow shows as the run's progress.",
		Attributes: []Attribute{{"stages", AsWritten, aList.Naming(AStage), Required,
			"This lists the names of the stages in the step."}},
	}, {
		Type: "resume_check", Description: "A run is resumed only if this check passes.",
		Attributes: []Attribute{
			{"run", InRun, anArgv, NotNull, "The check passes if this program exits with 0."},
			{"condition", InRun, aBool, NotNull, "The check passes if this is true."},
			{"error_message", InRun, aString, Required, "This text says why the run cannot be resumed."},
		},
	}},
}

var description = Attribute{"description", AsWritten, aString, Optional,
	"This text tells people what the block is for."}

var inputBlock = &Schema{
	Type: "input", Naming: Identified, Description: "An input is a value that is given when a run starts.",
	Attributes: []Attribute{
		description,
		{"type", AsWritten, aType, Optional, "The value must have this type, which is string by default."},
		{"default", AtLoad, anything, Optional,
			"The input has this value if none is given. An input without a default is required."},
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
	Type: "data", Naming: Identified,
	Description: "A data block declares a value that stages can change with their set attribute.",
	Attributes: []Attribute{
		description,
		{"type", AsWritten, aType, Optional, "The value must have this type. By default it can have any type."},
		{"default", AtLaunch, anything, Optional, "The data has this value when a run starts. Without a default it is null."},
	},
}

var localsBlock = &Schema{
	Type: "locals", Description: "This block gives names to expressions over inputs and other locals.",
	AnyName: &Attribute{"", AtLaunch, Rule{Type: value.AnyType, Secret: true}, Optional,
		"Expressions read this value as local.NAME."},
}

var pluginBlock = &Schema{
	Type: "plugin", Naming: Named, Description: "This block says which versions of a plugin the workflow accepts.",
	Attributes: []Attribute{
		{"version", AsWritten, aString, Optional, "The plugin's version must meet this constraint."},
		{"tool_version", AsWritten, aString, Optional,
			"The version of the plugin's tool, such as an agent's CLI, must meet this constraint."},
	},
}

var serviceBlock = &Schema{
	Type: "service", Naming: Identified,
	Description: "A service is a program, such as a web server, that runs while the stages that need it do.",
	Attributes: append(programAttributes(InRun), []Attribute{
		description,
		{"ready", InRun, anArgv, Optional,
			"flow runs this program again and again, and the service is ready once it exits with 0."},
		{"timeout", InRun, aDuration, Optional,
			"The service must be ready within this time, which is one minute by default."},
	}...),
	Limits: []Limit{needsProgram, needsAccess},
}

// ServiceFields describes what follows service.NAME in a reference.
var ServiceFields = []Field{{"port", value.NumberType, "flow has chosen this port for the service to listen on."}}

// FixedNames describes what follows those roots of a reference that are the same in every workflow.
var FixedNames = map[string][]Field{
	"path": {{"workflow", value.TextType, "This is the folder of the workflow's file."}},
	"each": {
		{"key", value.AnyType, "This is the item's index in a list, or its key in a map."},
		{"value", value.AnyType, "This is the item itself."},
	},
	"run": {
		{"id", value.TextType, "This is the id of the run."},
		{"dir", value.TextType, "This is the directory in which stages now work."},
		{"files", value.TextType, "This folder belongs to the run, and stages can keep files in it."},
		{"cost_usd", value.NumberType, "The run is known to have cost this many US dollars so far."},
		{"unpriced_calls", value.NumberType,
			"This counts the calls to agents whose cost is unknown, and so is missing from cost_usd."},
		{"changes", changesType, "This is what the run has changed so far in the checkout where stages now work."},
		{"status", value.TextType, "This tells the finally stage how the run ends."},
		{"error", value.TextType, "This tells the finally stage why the run failed."},
	},
}
