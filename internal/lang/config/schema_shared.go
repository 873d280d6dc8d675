package config

import (
	"slices"

	"github.com/flow/flow/internal/lang/value"
)

// stageKind completes the schema of one kind of stage with what every stage has.
func stageKind(kind Kind, own Schema) *Schema {
	timeout := Attribute{"timeout", InStage, aDuration, Optional, "The stage fails if its work takes longer than this."}
	own.Type, own.Naming = string(kind), Identified
	own.Attributes = slices.Concat(wholeStageAttributes, []Attribute{timeout}, own.Attributes)
	own.Blocks = append([]*Schema{onBlock}, own.Blocks...)
	own.Limits = slices.Concat(stageLimits, own.Limits)
	own.Result = append([]Field{
		{"ok", value.BoolType, "This is false if the stage failed and was allowed to."},
		{"error", value.TextType, "This says why the stage failed."},
	}, own.Result...)
	return &own
}

// wholeStageAttributes are about a stage as a whole, so they cannot read one item of its for_each.
var wholeStageAttributes = []Attribute{
	{"description", AtLaunch, aString, Optional, "The terminal shows this text for the stage."},
	{"next", AsWritten, aString, Optional, `The run goes on to this stage or to "end", instead of the stage below.`},
	{"set", AsWritten, namedValues, Optional, "Once the work is done, each expression in here sets the data it names."},
	{"move_to", InStage, aString, Optional, "Later stages work in the directory with this absolute path."},
	{"for_each", InStage, aCollection, NotNull, "The work is done once for each item of this list or map."},
	{"max_parallel", AtLaunch, aWidth, Optional, "At most this many items or branches run at once."},
	{"with", AsWritten, aList, Optional, "The services of these names run beside the stage."},
	{"allow_failure", AtLaunch, aBool, Optional, "If this is true, the run goes on although the stage fails."},
}

var stageLimits = []Limit{
	{[]string{"next", "set", "move_to"}, func(b *Body) bool { return b.stage.Outer == nil },
		"belongs on the parallel block, which ends when all its stages have"},
	{[]string{"for_each"}, func(b *Body) bool { return b.schema.CanBranch },
		"is for code, agent, preview and subflow stages; put this stage in a subflow"},
	{[]string{"max_parallel"}, func(b *Body) bool { return b.fansOut() || b.stage.Kind == ParallelStage },
		"is for a parallel block, or a stage with for_each"},
	{[]string{"allow_failure"}, func(b *Body) bool { return b.stage.Kind != GateStage },
		"is not for gates: a gate that fails has not judged the work"},
}

var onBlock = &Schema{
	Type: "on", Naming: Identified, Description: "An edge names an outcome of the stage, and says where it leads.",
	Attributes: append([]Attribute{
		{"when", InStage, aBool, NotNull, "The first edge for which this is true or left out is taken."},
		{"to", AsWritten, aString, Required, `The edge leads to this stage, to "end" or to "fail".`},
	}, edgeAttributes...),
}

// edgeAttributes are what an on block and a gate's rejection have in common.
var edgeAttributes = []Attribute{
	{"max", AtLaunch, aCount, NotNull, "The edge can be taken this many times."},
	{"exhausted", AsWritten, aString, Optional, `Once max is reached, the run goes to this stage or to "end".`},
	{"feedback", InStage, aString, Optional, "The next agent is told this."},
	{"attach", InStage, aList, Optional, "The next agent is shown the images at these paths."},
}

// programAttributes are what a stage's command and a service have in common.
func programAttributes(when Phase) []Attribute {
	return []Attribute{
		{"run", when, anArgv, NotNull, "This is the program and its arguments, which no shell reads."},
		{"script", when, aScript, NotNull, "This text is run by sh -eu, unless it starts with #!."},
		{"env", when, variables, Optional, "These variables are added to the program's environment."},
		{"dir", when, aString, Optional, "The program runs in this directory, from run.dir."},
	}
}

var commandAttributes = append(programAttributes(InStage), []Attribute{
	{"stdin", InStage, Rule{Type: value.TextType, Secret: true}, Optional, "The program reads this text as its input."},
	{"output", AsWritten, aType, Optional, "The program must print JSON of this type."},
}...)

var needsProgram = Limit{[]string{"env", "dir", "stdin", "output"},
	func(b *Body) bool { return b.has("run") || b.has("script") },
	"is for a program, and this block has neither run nor script"}

var commandResult = []Field{
	{"stdout", value.TextType, "The program wrote this to its standard output."},
	{"stderr", value.TextType, "The program wrote this to its standard error."},
	{"log", value.TextType, "The file at this path holds both streams."},
	{"exit_code", value.NumberType, "The program exited with this code."},
	{"output", value.AnyType, "This is the standard output as a value of the stage's output type."},
}
