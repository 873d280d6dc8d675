package config

import (
	"slices"

	"github.com/flow/flow/internal/lang/value"
)

// A Kind is the type of a stage's block.
type Kind string

// These are the kinds of stage.
const (
	CodeStage     Kind = "code"
	AgentStage    Kind = "agent"
	WaitStage     Kind = "wait"
	GateStage     Kind = "gate"
	PreviewStage  Kind = "preview"
	WorktreeStage Kind = "worktree"
	CommitStage   Kind = "commit"
	MergeStage    Kind = "merge"
	SubflowStage  Kind = "subflow"
	ParallelStage Kind = "parallel"
)

// Judges is true of the kinds that can reject the work.
func (k Kind) Judges() bool { return k == GateStage || k == CommitStage || k == MergeStage }

// workKinds are all the kinds of stage but parallel, which holds some of them.
var workKinds = []*Schema{
	agentKind, codeKind, previewKind, subflowKind, gateKind, waitKind, worktreeKind, commitKind, mergeKind,
}

var codeKind = stageKind(CodeStage, Schema{
	Description: "A code stage runs a program, and fails unless the program exits with 0.",
	CanBranch:   true,
	Attributes:  commandAttributes,
	Limits:      []Limit{needsProgram, needsAccess},
	Result:      commandResult,
	decode:      func(b *Body, s *Stage) { s.Command = b.command() },
})

var agentKind = stageKind(AgentStage, Schema{
	Description: "An agent stage gives a prompt to a coding agent, and waits for its answer.",
	CanBranch:   true,
	Attributes: append(settingAttributes(InStage), []Attribute{
		{"prompt", InStage, aString, Required, "This text says what the agent is to do."},
		{"context", InStage, namedValues, Optional,
			"Each of these values is added to the prompt as a section, under its name."},
		{"attach", InStage, aList, Optional, "The agent is shown the images at these paths."},
		{"fresh", InStage, aBool, Optional, "If this is true, each visit starts a new conversation."},
		{"output", AsWritten, aType, Optional, "The agent's answer must have this type."},
		{"conversation", AtLaunch, aString.Naming(AConversation), Optional,
			"Stages that give the same name here share a conversation. By default each stage has its own."},
		{"profile", AtLaunch, aString.Naming(AProfile), Optional,
			"This names a profile, which supplies the settings that the stage leaves out."},
		{"protect", InStage, aPatternList, Optional,
			"The agent may not change, remove or create files that match these patterns."},
		{"protect_existing", InStage, aPatternList, Optional,
			"The agent may not change or remove files that match these patterns and were there when the run began."},
	}...),
	Blocks: settingBlocks,
	Result: []Field{
		{"text", value.TextType, "This is what the agent answered."},
		{"output", value.AnyType, "This is the answer as a value of the stage's output type."},
		{"cost_usd", value.NumberType, "The visit cost this many US dollars. It is null if that is unknown."},
		{"tokens", typeOfFields(tokenCounts), "The visit used this many tokens."},
		{"fallback", value.TextType,
			"This names the fallback profile that answered. It is empty if the stage's own agent answered."},
		{"changes", changesType, "This is what the agent changed in the latest visit to the stage."},
		{"all_changes", changesType, "This is what the agent changed in all the visits to the stage together."},
	},
	decode: (*Body).agent,
})

var changesType = typeOfFields([]Field{
	{"files", value.TextListType,
		"These are the paths of the files that were changed, removed or created, relative to run.dir."},
	{"diff", value.TextType, "This is the diff. A long one still names every file, but shows only a part of each."},
})

var tokenCounts = []Field{
	{"input", value.NumberType, "This counts the tokens that the model read."},
	{"cached_input", value.NumberType, "This counts the tokens that the model read from its cache."},
	{"output", value.NumberType, "This counts the tokens that the model wrote."},
}

var gateKind = stageKind(GateStage, Schema{
	Description: "A gate accepts or rejects the work, by a program, a condition or a person's answer.",
	Attributes: slices.Concat(commandAttributes, edgeAttributes, []Attribute{
		{"accept", InStage, aBool, NotNull, "The gate accepts if this is true."},
		{"ask", InStage, aString, NotNull, "The gate puts this question to a person, and accepts if they approve."},
		{"back_to", AsWritten, aTarget, Optional,
			"If the gate rejects the work, the run goes to this stage. Without back_to, a rejection fails the run."},
	}),
	Limits: []Limit{needsProgram, needsAccess},
	Result: append([]Field{
		{"accepted", value.BoolType, "This is true if the gate accepted the work."},
		{"feedback", value.TextType, "This says why the gate rejected the work."},
	}, commandResult...),
	decode: (*Body).gate,
})

var previewKind = stageKind(PreviewStage, Schema{
	Description: "A preview stage publishes pictures of a project.",
	CanBranch:   true,
	Attributes: []Attribute{
		{"producer", AtLaunch, aString.Naming(AProducer), Required,
			`This names the producer, which is the plugin that makes the pictures, such as "blender".`},
		{"project", InStage, aString, Required, "This is the file or the URL that the pictures show."},
		{"recipe", InStage, aString, Optional, "This names one of the producer's recipes, which says what pictures to make."},
		{"note", InStage, aString, Optional, "This text is shown with the pictures."},
	},
	Blocks: []*Schema{{
		Type: "options", Naming: Single, Description: "This block sets the options that the producer declares.",
		AnyName: &Attribute{"", InStage, anything, Optional, "The producer is given this option unless it is null."},
	}},
	Result: []Field{
		{"images", value.TextListType, "These are the paths of the pictures."},
		{"warnings", value.TextListType, "The producer gave these warnings."},
		{"status", value.TextType, `This is "partial" if a warning says that the pictures may differ from the project.`},
		{"headline", value.TextType, "This sums up the preview in one line."},
		{"bundle_dir", value.TextType, "This folder holds the published preview."},
		{"facts", value.AnyType, "These are the facts that the producer measured about the project."},
		{"cached", value.BoolType, "This is true if an earlier preview was used again."},
	},
	decode: func(b *Body, s *Stage) {
		s.Preview = &Preview{b.Exprs["producer"], b.Exprs["project"], b.Exprs["recipe"], b.Exprs["note"], b.options()}
	},
})

var worktreeKind = stageKind(WorktreeStage, Schema{
	Description: "A worktree stage moves the run into a Git worktree of its own.",
	Attributes: append([]Attribute{
		{"branch", InStage, aString, Optional,
			"The worktree is on a new branch with this name. By default flow chooses the name."},
		{"base", InStage, aString, Optional, "The branch starts from this revision, which is HEAD by default."},
		{"copy", InStage, aList, Optional,
			`These files and folders that Git ignores, such as ".env", are copied into the worktree.`},
	}, limitAttributes(InStage)...),
	Limits: []Limit{needsAccess},
	Result: []Field{
		{"dir", value.TextType, "The run now works in this directory."},
		{"branch", value.TextType, "The worktree is on this branch."},
		{"base", value.TextType, "The branch started from this commit."},
	},
	decode: func(b *Body, s *Stage) {
		s.Worktree = &Worktree{b.Exprs["branch"], b.Exprs["base"], b.Exprs["copy"], b.limits()}
	},
})

var commitKind = stageKind(CommitStage, Schema{
	Description: "A commit stage commits the run's work. Like a gate, it rejects the work if a hook refuses it.",
	Attributes: slices.Concat([]Attribute{
		{"message", InStage, aString, Required, "This is the commit's message."},
		{"back_to", AsWritten, aTarget, Optional,
			"If a Git hook refuses the commit, the run goes to this stage. Without back_to, the run fails."},
	}, edgeAttributes, limitAttributes(InStage)),
	Limits: []Limit{needsAccess},
	Result: []Field{
		{"accepted", value.BoolType, "This is false if a hook refused the commit."},
		{"feedback", value.TextType, "This is the output of the hook that refused the commit."},
		{"committed", value.BoolType, "This is false if there was nothing to commit."},
		{"commit", value.TextType, "The branch is now at this commit."},
		{"log", value.TextType, "The file at this path holds what Git and the hooks printed."},
	},
	decode: func(b *Body, s *Stage) {
		s.Commit, s.Gate = &Commit{b.Exprs["message"], b.limits()}, &Gate{Rejection: b.edge(Rejected, "back_to")}
	},
})

var subflowKind = stageKind(SubflowStage, Schema{
	Description: "A subflow stage runs another workflow.",
	CanBranch:   true,
	Attributes: []Attribute{
		{"source", AtLaunch, aString.Naming(AWorkflowFile), Required,
			"This is the path of the other workflow, relative to this file's folder."},
		{"input", InStage, namedValues.Naming(AnInput), Optional, "The other workflow is given these inputs."},
	},
	Result: []Field{
		{"result", value.AnyType, "This is the result of the other workflow."},
		{"cost_usd", value.NumberType,
			"The other workflow's agents cost this many US dollars. It is null if that is unknown."},
	},
	decode: (*Body).subflow,
})

var parallelKind = stageKind(ParallelStage, Schema{
	Description: "A parallel block runs the stages in it at the same time, and ends when all of them have ended.",
	Blocks:      slices.DeleteFunc(slices.Clone(workKinds), func(kind *Schema) bool { return !kind.CanBranch }),
	decode:      (*Body).parallel,
})

// stageKind completes the schema of one kind of stage with what every stage has.
func stageKind(kind Kind, own Schema) *Schema {
	timeout := Attribute{"timeout", InStage, aDuration, Optional,
		`The stage fails if its work takes longer than this, such as "90s" or "2h". The default is one hour.`}
	own.Type, own.Naming = string(kind), Identified
	own.Attributes = slices.Concat(wholeStageAttributes, []Attribute{timeout}, own.Attributes)
	own.Blocks = append([]*Schema{onBlock}, own.Blocks...)
	own.Limits = slices.Concat(stageLimits, own.Limits)
	if own.CanBranch {
		own.Attributes = append(own.Attributes, ownWorktreeAttributes...)
		own.Limits = append(own.Limits, ownWorktreeLimits...)
	}
	own.Result = append([]Field{
		{"ok", value.BoolType, "This is false if the stage failed, and allow_failure let the run go on."},
		{"error", value.TextType, "This says why the stage failed."},
	}, own.Result...)
	return &own
}

// wholeStageAttributes are about a stage as a whole, so they cannot read one item of its for_each.
var wholeStageAttributes = []Attribute{
	{"description", AtLaunch, aString, Optional, "The terminal shows this text for the stage."},
	{"when", InStage, aBool, NotNull, "If this is false, the stage is skipped, and the run goes on to the next stage."},
	{"next", AsWritten, aString.Naming(AStage, End), Optional,
		`The run goes on to this stage or to "end", instead of the stage below.`},
	{"set", AsWritten, namedValues.Naming(ADatum), Optional,
		"When the stage has done its work, each entry sets the data with that name to a new value."},
	{"move_to", InStage, aString, Optional, "Later stages work in the directory with this absolute path."},
	{"for_each", InStage, aCollection, NotNull, "The work is done once for each item of this list or map."},
	{"max_parallel", AtLaunch, aWidth, Optional, "At most this many items or branches run at once. The default is four."},
	{"on_failure", AtLaunch, oneOf("stop", "continue"), Optional,
		`With "continue", the remaining items or branches still run after one has failed. The default is "stop".`},
	{"with", AsWritten, aList.Naming(AService), Optional, "The services with these names run while the stage does."},
	{"allow_failure", AtLaunch, aBool, Optional, "If this is true, the run goes on even if the stage fails."},
}

var stageLimits = []Limit{
	{[]string{"next", "set", "move_to"}, func(b *Body) bool { return b.stage.Outer == nil },
		"belongs on the parallel block, which ends when all its stages have"},
	{[]string{"for_each"}, func(b *Body) bool { return b.schema.CanBranch },
		"is for code, agent, wait, preview and subflow stages; put this stage in a subflow"},
	{[]string{"max_parallel", "on_failure"}, func(b *Body) bool { return b.fansOut() || b.stage.Kind == ParallelStage },
		"is for a parallel block, or a stage with for_each"},
	{[]string{"allow_failure"}, func(b *Body) bool { return !b.stage.Kind.Judges() },
		"is not for gates: a gate that fails has not judged the work"},
}

var onBlock = &Schema{
	Type: "on", Naming: Identified,
	Description: "An on block is an edge: it names an outcome of the stage, and says where the run goes then.",
	Attributes: append([]Attribute{
		{"when", InStage, aBool, NotNull,
			"The run takes the first edge whose when is true. An edge without when is always taken."},
		{"to", AsWritten, aTarget, Required, `The edge leads to this stage, to "end" or to "fail".`},
	}, edgeAttributes...),
}

// edgeAttributes are what an on block and a gate's rejection have in common.
var edgeAttributes = []Attribute{
	{"max", AtLaunch, aCount, NotNull,
		"The run can take this edge, or be sent back by a rejection, at most this many times."},
	{"exhausted", AsWritten, aTarget, Optional,
		`Once max is reached, the run goes to this stage or to "end". Without exhausted, the run fails.`},
	{"feedback", InStage, aString, Optional, "This text is given to the next agent stage, to say what it should fix."},
	{"attach", InStage, aList, Optional, "The next agent is shown the images at these paths."},
}

// programAttributes are what a stage's command and a service have in common.
func programAttributes(when Phase) []Attribute {
	return append([]Attribute{
		{"run", when, anArgv, NotNull,
			`This is the program and its arguments, such as ["go", "test"]. They do not go through a shell.`},
		{"script", when, aScript, NotNull,
			"This is a script. It is run by sh -eu, unless its first line starts with #! and names another program."},
		{"env", when, variables, Optional, "These variables are added to the program's environment."},
		{"dir", when, aString, Optional, "The program runs in this directory, which is relative to run.dir."},
	}, limitAttributes(when)...)
}

// limitAttributes confine the programs of a block.
func limitAttributes(when Phase) []Attribute {
	return []Attribute{
		{"access", AtLaunch, anAccess, Optional,
			`This says what the block's programs may change. The default is "full", which means no sandbox.`},
		{"writable", when, aList, Optional, "The programs may also change these folders."},
	}
}

var streamAttributes = []Attribute{
	{"stdin", InStage, Rule{Type: value.TextType, Secret: true}, Optional,
		"The program gets this text on its standard input."},
	{"output", AsWritten, aType, Optional, "The program must print JSON of this type."},
}

var commandAttributes = slices.Concat(programAttributes(InStage), streamAttributes, []Attribute{
	{"discard_changes", AtLaunch, aBool, Optional,
		"If this is true, flow undoes the program's changes to the checkout once it has ended."},
	{"ignore_changes", AtLaunch, aBool, Optional,
		"If this is true, the program's new files stay but do not count as changes. Its other changes are undone."},
})

var needsProgram = Limit{
	[]string{"env", "dir", "stdin", "output", "discard_changes", "ignore_changes", "access", "writable"},
	func(b *Body) bool { return b.has("run") || b.has("script") },
	"is for a program, and this block has neither run nor script",
}

var needsAccess = Limit{[]string{"writable"}, func(b *Body) bool { return b.has("access") },
	`is for a block that sets access; without that, its programs can change anything`}

var commandResult = []Field{
	{"stdout", value.TextType, "The program wrote this to its standard output."},
	{"stderr", value.TextType, "The program wrote this to its standard error."},
	{"log", value.TextType, "The file at this path holds the program's standard output and standard error."},
	{"denied", value.TextType,
		"If the program failed and its sandbox seems to be the cause, this is the path that was denied."},
	{"exit_code", value.NumberType, "The program exited with this code."},
	{"output", value.AnyType, "This is the standard output as a value of the stage's output type."},
}
