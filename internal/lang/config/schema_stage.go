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
	Description: "A code stage runs a program, and fails if that exits with anything but 0.",
	CanBranch:   true,
	Attributes:  commandAttributes,
	Limits:      []Limit{needsProgram, needsAccess},
	Result:      commandResult,
	decode:      func(b *Body, s *Stage) { s.Command = b.command() },
})

var agentKind = stageKind(AgentStage, Schema{
	Description: "An agent stage asks a coding agent.",
	CanBranch:   true,
	Attributes: append(settingAttributes(InStage), []Attribute{
		{"prompt", InStage, aString, Required, "This text says what the agent is to do."},
		{"context", InStage, namedValues, Optional, "These values are added to the prompt as sections."},
		{"attach", InStage, aList, Optional, "The agent is shown the images at these paths."},
		{"fresh", InStage, aBool, Optional, "If this is true, each visit starts a new conversation."},
		{"output", AsWritten, aType, Optional, "The agent's answer must have this type."},
		{"conversation", AtLaunch, aString, Optional, "Stages that give the same name here share a conversation."},
		{"profile", AtLaunch, aString, Optional, "The profile of this name gives the settings that the stage omits."},
		{"protect", InStage, aPatternList, Optional, "The agent may not change, remove or create files that these match."},
		{"protect_existing", InStage, aPatternList, Optional,
			"The agent may not change or remove the files that these match and that were there when the run began."},
	}...),
	Blocks: settingBlocks,
	Result: []Field{
		{"text", value.TextType, "This is what the agent answered."},
		{"output", value.AnyType, "This is the answer as a value of the stage's output type."},
		{"cost_usd", value.NumberType, "The visit cost this many US dollars. It is null if that is unknown."},
		{"tokens", typeOfFields(tokenCounts), "The visit used this many tokens."},
		{"fallback", value.TextType, "The profile of this name answered. It is empty if the stage's own agent did."},
		{"changes", changesType, "The agent changed this in its latest visit."},
		{"all_changes", changesType, "The agent changed this in all its visits together."},
	},
	decode: (*Body).agent,
})

var changesType = typeOfFields([]Field{
	{"files", value.TextListType, "These are the paths of the files that were changed, removed or created, from run.dir."},
	{"diff", value.TextType, "This is the diff. If it is long, it lists all the files and is cut fairly among them."},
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
		{"back_to", AsWritten, aString, Optional, "A rejection goes to this stage. Without it, the run fails."},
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
		{"producer", AtLaunch, aString, Required, "The producer plugin of this name makes the pictures."},
		{"project", InStage, aString, Required, "This is the project that the pictures show."},
		{"recipe", InStage, aString, Optional, "The producer's recipe of this name chooses the pictures."},
		{"note", InStage, aString, Optional, "This text is shown with the pictures."},
	},
	Blocks: []*Schema{{
		Type: "options", Naming: Single, Description: "This block sets the options that the producer declares.",
		AnyName: &Attribute{"", InStage, anything, Optional, "The producer is given this option unless it is null."},
	}},
	Result: []Field{
		{"images", value.TextListType, "These are the paths of the pictures."},
		{"warnings", value.TextListType, "The producer gave these warnings."},
		{"status", value.TextType, "This is \"partial\" if a picture is not quite the project."},
		{"headline", value.TextType, "This sums up the preview in one line."},
		{"bundle_dir", value.TextType, "This folder holds the published preview."},
		{"facts", value.AnyType, "The producer measured these things about the project."},
		{"cached", value.BoolType, "This is true if an earlier preview was used again."},
	},
	decode: func(b *Body, s *Stage) {
		s.Preview = &Preview{b.Exprs["producer"], b.Exprs["project"], b.Exprs["recipe"], b.Exprs["note"], b.options()}
	},
})

var worktreeKind = stageKind(WorktreeStage, Schema{
	Description: "A worktree stage moves the run into a Git worktree of its own.",
	Attributes: append([]Attribute{
		{"branch", InStage, aString, Optional, "The worktree is on a branch of this name."},
		{"base", InStage, aString, Optional, "The branch starts from this revision."},
		{"copy", InStage, aList, Optional, "These paths are copied into the worktree."},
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
		{"back_to", AsWritten, aString, Optional, "A hook's refusal goes to this stage. Without it, the run fails."},
	}, edgeAttributes, limitAttributes(InStage)),
	Limits: []Limit{needsAccess},
	Result: []Field{
		{"accepted", value.BoolType, "This is false if a hook refused the commit."},
		{"feedback", value.TextType, "This is what the hook said."},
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
		{"source", AtLaunch, aString, Required, "This is the path of the other workflow, from this file's folder."},
		{"input", InStage, namedValues, Optional, "The other workflow is given these inputs."},
	},
	Result: []Field{
		{"result", value.AnyType, "The other workflow gave back this value."},
		{"cost_usd", value.NumberType, "Its agents cost this many US dollars. It is null if that is unknown."},
	},
	decode: (*Body).subflow,
})

var parallelKind = stageKind(ParallelStage, Schema{
	Description: "A parallel block runs the stages in it side by side, and ends when all of them have.",
	Blocks:      slices.DeleteFunc(slices.Clone(workKinds), func(kind *Schema) bool { return !kind.CanBranch }),
	decode:      (*Body).parallel,
})

// stageKind completes the schema of one kind of stage with what every stage has.
func stageKind(kind Kind, own Schema) *Schema {
	timeout := Attribute{"timeout", InStage, aDuration, Optional, "The stage fails if its work takes longer than this."}
	own.Type, own.Naming = string(kind), Identified
	own.Attributes = slices.Concat(wholeStageAttributes, []Attribute{timeout}, own.Attributes)
	own.Blocks = append([]*Schema{onBlock}, own.Blocks...)
	own.Limits = slices.Concat(stageLimits, own.Limits)
	if own.CanBranch {
		own.Attributes = append(own.Attributes, ownWorktreeAttributes...)
		own.Limits = append(own.Limits, ownWorktreeLimits...)
	}
	own.Result = append([]Field{
		{"ok", value.BoolType, "This is false if the stage failed and was allowed to."},
		{"error", value.TextType, "This says why the stage failed."},
	}, own.Result...)
	return &own
}

// wholeStageAttributes are about a stage as a whole, so they cannot read one item of its for_each.
var wholeStageAttributes = []Attribute{
	{"description", AtLaunch, aString, Optional, "The terminal shows this text for the stage."},
	{"when", InStage, aBool, NotNull, "If this is false, the stage is skipped, and the run goes on to its next."},
	{"next", AsWritten, aString, Optional, `The run goes on to this stage or to "end", instead of the stage below.`},
	{"set", AsWritten, namedValues, Optional, "Once the work is done, each expression in here sets the data it names."},
	{"move_to", InStage, aString, Optional, "Later stages work in the directory with this absolute path."},
	{"for_each", InStage, aCollection, NotNull, "The work is done once for each item of this list or map."},
	{"max_parallel", AtLaunch, aWidth, Optional, "At most this many items or branches run at once."},
	{"on_failure", AtLaunch, oneOf("stop", "continue"), Optional,
		"This says whether the remaining items or branches start after one has failed."},
	{"with", AsWritten, aList, Optional, "The services of these names run beside the stage."},
	{"allow_failure", AtLaunch, aBool, Optional, "If this is true, the run goes on although the stage fails."},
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
	return append([]Attribute{
		{"run", when, anArgv, NotNull, "This is the program and its arguments, which no shell reads."},
		{"script", when, aScript, NotNull, "This text is run by sh -eu, unless it starts with #!."},
		{"env", when, variables, Optional, "These variables are added to the program's environment."},
		{"dir", when, aString, Optional, "The program runs in this directory, from run.dir."},
	}, limitAttributes(when)...)
}

// limitAttributes confine the programs of a block.
func limitAttributes(when Phase) []Attribute {
	return []Attribute{
		{"access", AtLaunch, anAccess, Optional, "This says what the programs may change. By default it is full."},
		{"writable", when, aList, Optional, "The programs may also change these folders."},
	}
}

var streamAttributes = []Attribute{
	{"stdin", InStage, Rule{Type: value.TextType, Secret: true}, Optional, "The program reads this text as its input."},
	{"output", AsWritten, aType, Optional, "The program must print JSON of this type."},
}

var commandAttributes = slices.Concat(programAttributes(InStage), streamAttributes, []Attribute{
	{"discard_changes", AtLaunch, aBool, Optional, "If this is true, what the program does to the work is undone."},
	{"ignore_changes", AtLaunch, aBool, Optional,
		"If this is true, the program's new files stay but are no part of the work, and its other changes are undone."},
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
	{"log", value.TextType, "The file at this path holds both streams."},
	{"denied", value.TextType, "The program failed, and seems to have been denied this path by its sandbox."},
	{"exit_code", value.NumberType, "The program exited with this code."},
	{"output", value.AnyType, "This is the standard output as a value of the stage's output type."},
}
