package config

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/value"
)

// These are the targets of an edge that are not stages.
const (
	End  = "end"
	Fail = "fail"
)

// These are the outcomes that are not named by an on block.
const (
	OK       = "ok"
	Rejected = "rejected"
	Skipped  = "skipped"
)

// A Stage is one node of the graph.
type Stage struct {
	Name string
	Kind Kind

	Description  *Expr
	When         *Expr // If it is false, the stage is skipped.
	Timeout      *Expr
	AllowFailure *Expr
	Set          []Assignment
	MoveTo       *Expr
	On           []*Edge
	Next         string   // It is a stage or End.
	With         []string // These are the names of services.
	ForEach      *Expr
	MaxParallel  *Expr
	OnFailure    *Expr

	DiscardChanges, IgnoreChanges *Expr
	// OwnWorktree gives a branch, or each item, a worktree. Copy lists the ignored paths that it gets.
	OwnWorktree, Copy *Expr

	Command  *Command // A wait has one, and so does a code stage or a gate that runs a program.
	Wait     *Wait
	Agent    *Agent
	Gate     *Gate // A commit and a merge have one too, for the refusal of a hook and for a conflict.
	Commit   *Commit
	Merge    *Merge
	Preview  *Preview
	Worktree *Worktree
	Subflow  *Subflow
	Branches []*Stage // Only a parallel stage has them.

	Outer  *Stage // It is the parallel stage that this one is in, if any.
	At     hcl.Range
	NextAt *hcl.Range // It is nil if Next is the default.
	schema *Schema
}

// An Assignment is one entry of set.
type Assignment struct {
	Name  string
	Value *Expr
}

// An Edge is an on block, or a gate's rejection.
type Edge struct {
	Name      string // It has the form STAGE.OUTCOME.
	Outcome   string
	When      *Expr  // If it is nil, the edge is always taken.
	To        string // It is a stage, End or Fail.
	Max       *Expr  // If it is nil, the edge has no bound.
	Exhausted string // It is a stage or End. If it is empty, the run fails.
	Feedback  *Expr
	Attach    *Expr

	At, ToAt, ExhaustedAt hcl.Range
}

// A Command is a program to run: either Run or Script is set.
type Command struct {
	Run, Script     *Expr
	Env, Stdin, Dir *Expr
	Output          *value.Type
	Limits
}

// Limits say what the programs of a block may change.
type Limits struct{ Access, Writable *Expr }

// Program returns the command's Run or Script.
func (c *Command) Program() *Expr { return cmp.Or(c.Run, c.Script) }

// An Agent is a request to a coding agent.
type Agent struct {
	Prompt, Context, Attach  *Expr
	Fresh                    *Expr
	Output                   *value.Type
	OutputAt                 hcl.Range
	Conversation, Profile    *Expr
	Protect, ProtectExisting *Expr
	Settings                 *AgentSettings
}

// ReadsFeedback says whether the request places self.feedback itself.
func (a *Agent) ReadsFeedback() bool {
	return a.Prompt.Reads("self", "feedback") || a.Context.Reads("self", "feedback") ||
		a.Settings.Instructions.Reads("self", "feedback")
}

// A Gate decides by one of Accept, Ask and its stage's Command.
type Gate struct {
	Accept    *Expr
	Ask       *Expr
	Rejection *Edge
}

// A Commit commits the run's work.
type Commit struct {
	Message *Expr
	Limits
}

// A Preview publishes pictures of a project.
type Preview struct {
	Producer, Project, Recipe, Note *Expr
	Options                         map[string]*Expr
}

// A Worktree moves the run into a Git worktree of its own.
type Worktree struct {
	Branch, Base, Copy *Expr
	Limits
}

// A Subflow runs another workflow.
type Subflow struct {
	Source, Input *Expr
	// Inputs are the parts of Input, if that is written out. Each may be fixed at launch although others are not.
	Inputs map[string]*Expr
}

// Edges returns the stage's on blocks, and its rejection if it is a gate.
func (s *Stage) Edges() []*Edge {
	if s.Gate == nil {
		return s.On
	}
	return append(slices.Clip(s.On), s.Gate.Rejection)
}

// Successors returns the stages, End and Fail to which the stage can lead.
func (s *Stage) Successors() []string {
	var targets []string
	if s.TakesNext() {
		targets = append(targets, s.Next)
	}
	for _, edge := range s.Edges() {
		targets = append(targets, edge.To)
		if edge.Exhausted != "" {
			targets = append(targets, edge.Exhausted)
		}
	}
	return targets
}

// TakesNext is false if one of the stage's edges is always taken. A stage that is skipped takes none.
func (s *Stage) TakesNext() bool {
	return s.When != nil || !slices.ContainsFunc(s.On, func(edge *Edge) bool { return edge.When == nil })
}

// Conditions returns each when that can skip the stage: its own, and that of its parallel block.
func (s *Stage) Conditions() (conditions []*Expr) {
	for ; s != nil; s = s.Outer {
		if s.When != nil {
			conditions = append(conditions, s.When)
		}
	}
	return conditions
}

// ResultType is the type of stage.NAME, or with for_each, of each of its elements.
func (s *Stage) ResultType() value.Type {
	t := typeOfFields(s.schema.Result)
	if s.OwnWorktree != nil {
		t.Fields = append(t.Fields, typeOfFields(ownWorktreeResult).Fields...)
	}
	if declared := cmp.Or(cmp.Or(s.Command, &Command{}).Output, cmp.Or(s.Agent, &Agent{}).Output); declared != nil {
		t.Fields[slices.Index(t.FieldNames(), "output")].Type = *declared
	}
	return t
}
