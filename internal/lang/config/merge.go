package config

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/value"
)

// A Merge brings the work of branches or items with worktrees of their own into the current directory.
type Merge struct {
	From     string // It is the name of a stage, or empty if there is none to merge.
	FromAt   hcl.Range
	Writable *Expr
}

var mergeKind = stageKind(MergeStage, Schema{
	Description: "A merge stage merges the worktrees of branches or items. Like a gate, it rejects a conflict.",
	Attributes: slices.Concat([]Attribute{
		{"from", AsWritten, aStageName, Optional,
			"This names the stage or parallel block to merge. By default it is the nearest one above that has worktrees."},
		{"back_to", AsWritten, aTarget, Optional,
			"If there is a conflict, the run goes to this stage. Without back_to, a conflict fails the run."},
		{"writable", InStage, aList, Optional,
			`The merge may change these paths, such as ".husky", which flow otherwise guards because they start programs.`},
	}, edgeAttributes),
	Result: []Field{
		{"accepted", value.BoolType, "This is false while there is a conflict."},
		{"feedback", value.TextType, "This describes the conflict."},
		{"conflicts", value.TextListType, "These files still have conflicts to resolve."},
		{"merged", value.TextListType, "These are the paths of the branches or items whose work has been merged."},
		{"unchanged", value.TextListType, "The branches or items with these paths changed nothing."},
		{"failed", value.TextListType, "The branches or items with these paths failed, and were left out."},
	},
	decode: func(b *Body, s *Stage) {
		s.Merge = &Merge{FromAt: b.At, Writable: b.Exprs["writable"]}
		for _, above := range b.w.every {
			if above.OwnWorktree != nil {
				s.Merge.From = cmp.Or(above.Outer, above).Name
			}
		}
		if from := b.Exprs["from"]; from != nil {
			s.Merge.From, s.Merge.FromAt = b.Literal("from"), from.Range()
		}
		s.Gate = &Gate{Rejection: b.edge(Rejected, "back_to")}
	},
})

// ownWorktreeAttributes are for the kinds of stage that can be a branch, or take a for_each.
var ownWorktreeAttributes = []Attribute{
	{"worktree", AtLaunch, aBool, Optional, "If this is true, the branch or each item has a Git worktree of its own."},
	{"copy", InStage, aList, Optional,
		"These files and folders that Git ignores are copied into the worktree of the branch or item."},
}

var ownWorktreeLimits = []Limit{
	{[]string{"worktree"}, func(b *Body) bool { return b.fansOut() || b.stage.Outer != nil },
		"is for a stage with for_each, or in a parallel block; put a worktree stage before any other"},
	{[]string{"copy"}, func(b *Body) bool { return b.has("worktree") }, "is for a stage with worktree = true"},
}

var ownWorktreeResult = []Field{
	{"dir", value.TextType, "The stage worked in this directory, which is in its own worktree."},
	{"branch", value.TextType, "The stage's own worktree is on this branch."},
}

// MergedBy returns the stages whose worktrees a merge stage takes, in order.
func (w *Definition) MergedBy(merge *Stage) []*Stage {
	from := w.Stage(merge.Merge.From)
	if from == nil {
		return nil
	}
	return slices.DeleteFunc(append([]*Stage{from}, from.Branches...), func(s *Stage) bool { return s.OwnWorktree == nil })
}
