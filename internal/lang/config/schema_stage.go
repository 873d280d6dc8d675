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
	GateStage     Kind = "gate"
	PreviewStage  Kind = "preview"
	WorktreeStage Kind = "worktree"
	SubflowStage  Kind = "subflow"
	ParallelStage Kind = "parallel"
)

// workKinds are all the kinds of stage but parallel, which holds some of them.
var workKinds = []*Schema{agentKind, codeKind, previewKind, subflowKind, gateKind, worktreeKind}

var codeKind = stageKind(CodeStage, Schema{
	Description: "A code stage runs a program, and fails if that exits with anything but 0.",
	CanBranch:   true,
	Attributes:  commandAttributes,
	Limits:      []Limit{needsProgram},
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
	}...),
	Blocks: settingBlocks,
	Result: []Field{
		{"text", value.TextType, "This is what the agent answered."},
		{"output", value.AnyType, "This is the answer as a value of the stage's output type."},
		{"cost_usd", value.NumberType, "The visit cost this many US dollars. It is null if that is unknown."},
		{"tokens", typeOfFields(tokenCounts), "The visit used this many tokens."},
	},
	decode: (*Body).agent,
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
	Limits: []Limit{needsProgram},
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
	Attributes: []Attribute{
		{"branch", InStage, aString, Optional, "The worktree is on a branch of this name."},
		{"base", InStage, aString, Optional, "The branch starts from this revision."},
		{"copy", InStage, aList, Optional, "These paths are copied into the worktree."},
	},
	Result: []Field{
		{"dir", value.TextType, "The run now works in this directory."},
		{"branch", value.TextType, "The worktree is on this branch."},
		{"base", value.TextType, "The branch started from this commit."},
	},
	decode: func(b *Body, s *Stage) { s.Worktree = &Worktree{b.Exprs["branch"], b.Exprs["base"], b.Exprs["copy"]} },
})

var subflowKind = stageKind(SubflowStage, Schema{
	Description: "A subflow stage runs another workflow.",
	CanBranch:   true,
	Attributes: []Attribute{
		{"source", AtLaunch, aString, Required, "This is the path of the other workflow, from this file's folder."},
		{"input", InStage, namedValues, Optional, "The other workflow is given these inputs."},
	},
	Result: []Field{{"result", value.AnyType, "The other workflow gave back this value."}},
	decode: (*Body).subflow,
})

var parallelKind = stageKind(ParallelStage, Schema{
	Description: "A parallel block runs the stages in it side by side, and ends when all of them have.",
	Blocks:      slices.DeleteFunc(slices.Clone(workKinds), func(kind *Schema) bool { return !kind.CanBranch }),
	decode:      (*Body).parallel,
})
