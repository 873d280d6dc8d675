package workflow

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/value"
)

// Kind is the type of a stage's block.
type Kind string

// The kinds of stage.
const (
	CodeStage     Kind = "code"
	AgentStage    Kind = "agent"
	GateStage     Kind = "gate"
	PreviewStage  Kind = "preview"
	WorktreeStage Kind = "worktree"
	SubflowStage  Kind = "subflow"
	ParallelStage Kind = "parallel"
)

// The targets of an edge that are not stages.
const (
	End  = "end"
	Fail = "fail"
)

// The outcomes that are not named by an on block.
const (
	OK       = "ok"
	Rejected = "rejected"
)

// A Stage is one node of the graph.
type Stage struct {
	Name string
	Kind Kind

	Description  *Expr
	Timeout      *Expr
	AllowFailure *Expr
	Set          []Assignment
	MoveTo       *Expr
	On           []*Edge
	Next         string   // a stage or End
	With         []string // services
	ForEach      *Expr
	MaxParallel  *Expr

	Command  *Command // of a code stage or a gate, if it runs a program
	Agent    *Agent
	Gate     *Gate
	Preview  *Preview
	Worktree *Worktree
	Subflow  *Subflow
	Branches []*Stage // of a parallel stage

	outer  *Stage // the parallel stage that it is in
	at     hcl.Range
	nextAt *hcl.Range // nil if Next is the default
}

// An Assignment is one entry of set.
type Assignment struct {
	Name  string
	Value *Expr
}

// An Edge is an on block, or a gate's rejection.
type Edge struct {
	Name      string // STAGE.OUTCOME
	Outcome   string
	When      *Expr  // nil is always
	To        string // a stage, End or Fail
	Max       *Expr  // nil is unbounded
	Exhausted string // a stage or End; empty fails the run
	Feedback  *Expr
	Attach    *Expr

	at, toAt, exhaustedAt hcl.Range
}

// A Command is a program to run: either Run or Script is set.
type Command struct {
	Run, Script     *Expr
	Env, Stdin, Dir *Expr
	Output          *value.Type
}

// An Agent is a request to a coding agent.
type Agent struct {
	Prompt, Context, Attach *Expr
	Fresh                   *Expr
	Output                  *value.Type

	conversation *Expr
	profile      *Expr
	settings     *settings
}

// ReadsFeedback says whether the request places self.feedback itself.
func (a *Agent) ReadsFeedback() bool {
	return a.Prompt.reads("self", "feedback") || a.Context.reads("self", "feedback") ||
		a.settings.instructions.reads("self", "feedback")
}

// A Gate decides by one of Accept, Ask and its stage's Command.
type Gate struct {
	Accept    *Expr
	Ask       *Expr
	Rejection *Edge
}

// A Preview publishes pictures of a project.
type Preview struct {
	Project, Recipe, Note *Expr

	producer *Expr
	options  map[string]*Expr
}

// A Worktree moves the run into a Git worktree of its own.
type Worktree struct{ Branch, Base, Copy *Expr }

// A Subflow runs another workflow.
type Subflow struct {
	source *Expr
	input  *Expr
	// inputs are the parts of input, if that is written out. Each may be fixed at launch although others are not.
	inputs map[string]*Expr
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
	if s.takesNext() {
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

func (s *Stage) takesNext() bool {
	return !slices.ContainsFunc(s.On, func(edge *Edge) bool { return edge.When == nil })
}

var (
	anyType    = value.Type{Kind: value.Any}
	textType   = value.Type{Kind: value.String}
	numberType = value.Type{Kind: value.Number}
	boolType   = value.Type{Kind: value.Bool}
	listType   = value.Type{Kind: value.List, Element: &textType}
	mapType    = value.Type{Kind: value.Map, Element: &textType}
	tokensType = value.Type{Kind: value.Object, Fields: []value.Field{
		{Name: "input", Type: numberType},
		{Name: "cached_input", Type: numberType},
		{Name: "output", Type: numberType},
	}}
)

// ResultType is the type of stage.NAME, or with for_each, of each of its elements.
func (s *Stage) ResultType() value.Type {
	t := value.Type{Kind: value.Object}
	add := func(of value.Type, names ...string) {
		for _, name := range names {
			t.Fields = append(t.Fields, value.Field{Name: name, Type: of})
		}
	}
	addOutput := func(declared *value.Type) {
		add(*cmp.Or(declared, &anyType), "output")
	}
	add(boolType, "ok")
	add(textType, "error")
	if s.Gate != nil {
		add(boolType, "accepted")
		add(textType, "feedback")
	}
	switch s.Kind {
	case CodeStage, GateStage:
		add(textType, "stdout", "stderr", "log")
		add(numberType, "exit_code")
		addOutput(cmp.Or(s.Command, &Command{}).Output)
	case AgentStage:
		add(textType, "text")
		addOutput(s.Agent.Output)
		add(numberType, "cost_usd")
		add(tokensType, "tokens")
	case PreviewStage:
		add(listType, "images", "warnings")
		add(textType, "status", "headline", "bundle_dir")
		add(anyType, "facts")
		add(boolType, "cached")
	case WorktreeStage:
		add(textType, "dir", "branch", "base")
	case SubflowStage:
		add(anyType, "result")
	case ParallelStage:
	}
	return t
}
