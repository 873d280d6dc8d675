package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// A pathChecker refuses to read a stage that has not run on every path to the reader.
type pathChecker struct {
	*checker
	paths *paths
	users map[*config.Expr][]*config.Stage // A service's expression is evaluated before these stages.
}

func (c *checker) checkPaths() {
	paths := &pathChecker{checker: c, paths: c.newPaths(), users: map[*config.Expr][]*config.Stage{}}
	users := map[string][]*config.Stage{}
	for _, stage := range c.w.Stages {
		for _, name := range stage.With {
			users[name] = append(users[name], stage)
		}
	}
	for _, s := range c.w.Services {
		command := cmp.Or(s.Command, &config.Command{})
		for _, e := range []*config.Expr{
			s.Ready, s.Timeout, command.Run, command.Script, command.Env, command.Dir, command.Writable,
		} {
			paths.users[e] = users[s.Name]
		}
	}
	for _, e := range c.w.Exprs {
		if e.When >= config.InRun {
			paths.check(e)
		}
	}
}

// A doubt is a reference to a stage that may not have run.
type doubt struct {
	stage  *config.Stage
	reason string
}

func (c *pathChecker) check(e *config.Expr) {
	doubts := map[hcl.Range]doubt{}
	for _, ref := range e.Refs {
		if stage := c.stageReadBy(e, ref); stage != nil {
			if reason := cmp.Or(c.whyNotRun(stage, e), c.whySkipped(stage, e)); reason != "" {
				doubts[ref.SourceRange()] = doubt{stage, reason}
			}
		}
	}
	if len(doubts) == 0 {
		return
	}
	config.Walk(e.Syntax, func(nodes []hclsyntax.Node) {
		ref, isRef := nodes[len(nodes)-1].(*hclsyntax.ScopeTraversalExpr)
		if !isRef {
			return
		}
		at := ref.Traversal.SourceRange()
		if doubt, found := doubts[at]; found && !c.guarded(e, doubt.stage, nodes) {
			c.Add(at, "Stage may not have run", "%s. Say what to use then: try(%s, DEFAULT).",
				doubt.reason, at.SliceBytes(c.w.Source.Text))
		}
	})
}

// stageReadBy returns the stage whose result a reference needs, or nil.
func (c *pathChecker) stageReadBy(e *config.Expr, ref hcl.Traversal) *config.Stage {
	name, named := config.KeyAt(ref, 1)
	switch owner, root := e.Stage, ref.RootName(); {
	case root == "stage":
		return c.w.Stage(name)
	case root == "self" && e.When == config.InStage && !config.IsAboutVisit(ref) && (named || owner.ForEach != nil):
		return owner
	}
	return nil
}

// whyNotRun is empty if a stage has always run by the time that an expression is evaluated.
func (c *pathChecker) whyNotRun(stage *config.Stage, e *config.Expr) string {
	users, ofService := c.users[e]
	switch reader := e.Stage; {
	case reader != nil:
		return c.whyNotRunIn(stage, reader, e)
	case ofService:
		for _, user := range users {
			if !c.paths.precedes(stage.Name, user.Name) {
				return fmt.Sprintf("The service starts for %q, which the run can reach before %q has run", user.Name, stage.Name)
			}
		}
	case e.InProfile:
		return fmt.Sprintf("A profile can serve a stage that starts before %q has run", stage.Name)
	case e != c.w.Result && e != c.w.Present:
		return fmt.Sprintf("A run can be resumed before %q has run", stage.Name)
	case stage == c.w.Finally:
		return fmt.Sprintf("The %s is worked out before the finally stage runs", e.Name)
	case !c.paths.precedes(stage.Name, config.End):
		return fmt.Sprintf("The run can end without running %q", stage.Name)
	}
	return ""
}

func (c *pathChecker) whyNotRunIn(stage, reader *config.Stage, e *config.Expr) string {
	switch own := stage == reader || stage.Outer == reader; {
	case own && followsWork(reader, e):
	case own:
		return fmt.Sprintf("On its first visit, %q has no result yet when %s is worked out", stage.Name, e.Name)
	case stage == reader.Outer:
		return fmt.Sprintf("The parallel block %q has a result only once %q has ended", stage.Name, reader.Name)
	case stage.Outer != nil && stage.Outer == reader.Outer:
		if c.constantNumber(stage.Outer.MaxParallel) != 1 || stage.At.Start.Byte > reader.At.Start.Byte {
			return fmt.Sprintf("%q is in the same parallel block, so it need not end before %q starts", stage.Name, reader.Name)
		}
	case reader == c.w.Finally:
		return fmt.Sprintf("The finally stage also runs if the run fails or is stopped before %q has ended", stage.Name)
	case !c.paths.precedes(stage.Name, reader.Name):
		return fmt.Sprintf("The run can reach %q before %q has run", reader.Name, stage.Name)
	}
	return ""
}

// followsWork says whether an expression of the stage is evaluated only once the stage has its result.
func followsWork(s *config.Stage, e *config.Expr) bool {
	if s.Gate != nil && s.Gate.Ask != nil && e == s.Gate.Rejection.Attach {
		return false // The person sees it with the question.
	}
	return e == s.MoveTo || e.JudgesPoll() ||
		slices.ContainsFunc(s.Set, func(a config.Assignment) bool { return a.Value == e }) ||
		slices.ContainsFunc(s.Edges(), func(edge *config.Edge) bool {
			return e == edge.When || e == edge.Feedback || e == edge.Attach
		})
}

// guarded says whether the last of the nodes, each inside the one before, does no harm while a stage has not run.
func (c *pathChecker) guarded(e *config.Expr, stage *config.Stage, nodes []hclsyntax.Node) bool {
	skips := func(condition hclsyntax.Expression, when bool) bool {
		v, diags := condition.Value(c.without(stage, e.Stage, condition.Variables()))
		return !diags.HasErrors() && v.RawEquals(cty.BoolVal(when))
	}
	if slices.ContainsFunc(conditionsOver(e), func(when *config.Expr) bool { return skips(when.Syntax, false) }) {
		return true
	}
	for i := len(nodes) - 2; i >= 0; i-- {
		var safe bool
		switch inner := nodes[i+1]; n := nodes[i].(type) {
		case *hclsyntax.FunctionCallExpr:
			safe = n.Name == "try" || n.Name == "can"
		case *hclsyntax.ConditionalExpr:
			safe = inner != n.Condition && skips(n.Condition, inner == n.FalseResult)
		case *hclsyntax.BinaryOpExpr:
			logical := n.Op == hclsyntax.OpLogicalAnd || n.Op == hclsyntax.OpLogicalOr
			safe = logical && inner == n.RHS && skips(n.LHS, n.Op == hclsyntax.OpLogicalOr)
		}
		if safe {
			return true
		}
	}
	return false
}

// without returns what is certain while a stage has not run, with all else unknown. That is
// enough to decide conditions such as can(stage.NAME), self.visit > 1 and run.status == "succeeded".
func (c *pathChecker) without(stage, reader *config.Stage, refs []hcl.Traversal) *hcl.EvalContext {
	var all eval.Tree
	runsIfReached := len(stage.Conditions()) == 0
	for _, ref := range refs {
		root := all.Branch(ref.RootName())
		switch name, named := config.KeyAt(ref, 1); {
		case !named:
			root.Value = cty.DynamicVal
		case ref.RootName() == "stage" && (name == stage.Name || runsIfReached && c.paths.implies(name, stage.Name)):
		case ref.RootName() == "self" && !config.IsAboutVisit(ref) && stage == reader:
		case !runsIfReached: // Where the run has been then says nothing about the result.
			root.Branch(name).Value = cty.DynamicVal
		case ref.RootName() == "self" && name == "visit" && reader != nil && c.paths.precedesReturn(stage.Name, reader.Name):
			root.Branch(name).Value = cty.NumberIntVal(1)
		case ref.RootName() == "run" && name == "status" && c.paths.precedes(stage.Name, config.End):
			root.Branch(name).Value = cty.StringVal(string(event.Failed))
		default:
			root.Branch(name).Value = cty.DynamicVal
		}
	}
	ctx := eval.PureFunctions().NewChild()
	ctx.Variables = all.Values()
	return ctx
}

// paths knows which stages have run whenever a run is at another.
type paths struct {
	nodes      map[string]int // They are by a stage's name or End. A branch has its block's, and finally has none.
	successors [][]int
	dominators
}

func (c *checker) newPaths() *paths {
	stages := slices.DeleteFunc(slices.Clone(c.w.Stages), func(s *config.Stage) bool { return s == c.w.Finally })
	p := &paths{nodes: make(map[string]int, len(c.w.EveryStage())), successors: make([][]int, len(stages)+1)}
	for i, stage := range stages {
		p.nodes[stage.Name] = i
		for _, branch := range stage.Branches {
			p.nodes[branch.Name] = i
		}
	}
	p.nodes[config.End] = len(stages)
	link := func(graph [][]int, from int, to string) {
		if node, known := p.nodes[to]; known {
			graph[from] = append(graph[from], node)
		}
	}
	for i, stage := range stages {
		for _, name := range stage.Successors() {
			link(p.successors, i, name)
		}
	}
	p.dominators = newDominators(p.successors)

	// An edge is exhausted only after it has been taken. So what follows has seen
	// the stages that it leads to, and is better said to come from them.
	refined := make([][]int, len(p.successors))
	for i, stage := range stages {
		if stage.TakesNext() {
			link(refined, i, stage.Next)
		}
		for _, edge := range stage.Edges() {
			link(refined, i, edge.To)
			from := i
			if to, known := p.nodes[edge.To]; known && edge.Exhausted != "" && c.constantNumber(edge.Max) >= 1 {
				from = p.lastOfDetour(i, to)
			}
			link(refined, from, edge.Exhausted)
		}
	}
	p.dominators = newDominators(refined)
	return p
}

// lastOfDetour follows an edge for as long as there is one way on, to nodes that have no other way in.
func (p *paths) lastOfDetour(from, to int) int {
	for from != to && p.dominates(from, to) && to != p.nodes[config.End] {
		if from = to; len(p.successors[from]) == 1 {
			to = p.successors[from][0]
		}
	}
	return from
}

// constantNumber returns 0 for all but a constant number.
func (c *checker) constantNumber(e *config.Expr) float64 {
	if e == nil || !e.Constant {
		return 0
	}
	number, _ := c.constants.Number(e) // A faulty one is reported already.
	return *cmp.Or(number, new(0.0))
}

// precedes says whether a stage has run whenever the run comes to another, or to End.
func (p *paths) precedes(stage, reader string) bool {
	to, ordered := p.nodes[reader]
	if ordered && !p.reaches(to) {
		return true
	}
	from, known := p.nodes[stage]
	return ordered && known && from != to && p.dominates(from, to)
}

// implies says whether a stage has run whenever another has.
func (p *paths) implies(other, stage string) bool {
	a, known := p.nodes[stage]
	b, otherKnown := p.nodes[other]
	return known && otherKnown && p.dominates(a, b)
}

// precedesReturn says whether a stage has run whenever the run comes to another for the second time.
func (p *paths) precedesReturn(stage, reader string) bool {
	avoided, known := p.nodes[stage]
	start, ordered := p.nodes[reader]
	if !known || !ordered || avoided == start {
		return known && ordered
	}
	seen := map[int]bool{avoided: true}
	for queue := slices.Clone(p.successors[start]); len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; !seen[node] {
			seen[node] = true
			queue = append(queue, p.successors[node]...)
		}
	}
	return !seen[start]
}
