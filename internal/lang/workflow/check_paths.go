package workflow

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/host/event"
)

// A pathChecker refuses to read a stage that has not run on every path to the reader.
type pathChecker struct {
	*decoder
	paths *paths
	users map[*Expr][]*Stage // for a service's expression, the stages that it starts before
}

func (d *decoder) checkPaths() {
	c := &pathChecker{decoder: d, paths: d.newPaths(), users: map[*Expr][]*Stage{}}
	users := map[string][]*Stage{}
	for _, stage := range d.w.Stages {
		for _, name := range stage.With {
			users[name] = append(users[name], stage)
		}
	}
	for _, s := range d.w.Services {
		command := cmp.Or(s.Command, &Command{})
		for _, e := range []*Expr{s.Ready, s.Timeout, command.Run, command.Script, command.Env, command.Dir} {
			c.users[e] = users[s.Name]
		}
	}
	for _, e := range d.exprs {
		if e.phase >= inRun {
			c.check(e)
		}
	}
}

// A doubt is a reference to a stage that may not have run.
type doubt struct {
	ref    hcl.Traversal
	stage  *Stage
	reason string
}

func (c *pathChecker) check(e *Expr) {
	doubts := map[hcl.Range]doubt{}
	for _, ref := range e.refs {
		if stage := c.stageReadBy(e, ref); stage != nil {
			if reason := c.whyNotRun(stage, e); reason != "" {
				doubts[ref.SourceRange()] = doubt{ref, stage, reason}
			}
		}
	}
	if len(doubts) == 0 {
		return
	}
	_ = hclsyntax.Walk(e.syntax, &referenceWalker{visit: func(ref hcl.Traversal, nodes []hclsyntax.Node) {
		if d, found := doubts[ref.SourceRange()]; found && !c.guarded(e, d.stage, nodes) {
			c.fail(ref.SourceRange(), "Stage may not have run", "%s. Say what to use then: try(%s, DEFAULT).",
				d.reason, d.ref.SourceRange().SliceBytes(c.w.source.text))
		}
	}})
}

// stageReadBy returns the stage whose result a reference needs, or nil.
func (c *pathChecker) stageReadBy(e *Expr, ref hcl.Traversal) *Stage {
	name, named := keyAt(ref, 1)
	switch owner := c.owners[e]; {
	case ref.RootName() == "stage":
		return c.w.stages[name]
	case ref.RootName() == "self" && e.phase == inStage && !isAboutVisit(ref) && (named || owner.ForEach != nil):
		return owner
	}
	return nil
}

// whyNotRun is empty if a stage has always run by the time that an expression is evaluated.
func (c *pathChecker) whyNotRun(stage *Stage, e *Expr) string {
	users, ofService := c.users[e]
	switch reader := c.owners[e]; {
	case reader != nil:
		return c.whyNotRunIn(stage, reader, e)
	case ofService:
		for _, user := range users {
			if !c.paths.precedes(stage.Name, user.Name) {
				return fmt.Sprintf("The service starts for %q, which the run can reach before %q has run", user.Name, stage.Name)
			}
		}
	case e != c.w.Result && e != c.w.Present:
		return fmt.Sprintf("A run can be resumed before %q has run", stage.Name)
	case stage == c.w.Finally:
		return fmt.Sprintf("The %s is worked out before the finally stage runs", e.name)
	case !c.paths.precedes(stage.Name, End):
		return fmt.Sprintf("The run can end without running %q", stage.Name)
	}
	return ""
}

func (c *pathChecker) whyNotRunIn(stage, reader *Stage, e *Expr) string {
	switch own := stage == reader || stage.outer == reader; {
	case own && reader.followsWork(e):
	case own:
		return fmt.Sprintf("On its first visit, %q has no result yet when %s is worked out", stage.Name, e.name)
	case stage == reader.outer:
		return fmt.Sprintf("The parallel block %q has a result only once %q has ended", stage.Name, reader.Name)
	case stage.outer != nil && stage.outer == reader.outer:
		if c.constantNumber(stage.outer.MaxParallel) != 1 || stage.at.Start.Byte > reader.at.Start.Byte {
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
func (s *Stage) followsWork(e *Expr) bool {
	if s.Gate != nil && s.Gate.Ask != nil && e == s.Gate.Rejection.Attach {
		return false // the person sees it with the question
	}
	return e == s.MoveTo || slices.ContainsFunc(s.Set, func(a Assignment) bool { return a.Value == e }) ||
		slices.ContainsFunc(s.Edges(), func(edge *Edge) bool {
			return e == edge.When || e == edge.Feedback || e == edge.Attach
		})
}

// guarded says whether the last of the nodes, each inside the one before, does no harm while a stage has not run.
func (c *pathChecker) guarded(e *Expr, stage *Stage, nodes []hclsyntax.Node) bool {
	skips := func(condition hclsyntax.Expression, when bool) bool {
		v, diags := condition.Value(c.without(stage, c.owners[e], condition.Variables()))
		return !diags.HasErrors() && v.RawEquals(cty.BoolVal(when))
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
func (c *pathChecker) without(stage, reader *Stage, refs []hcl.Traversal) *hcl.EvalContext {
	var all tree
	for _, ref := range refs {
		root := all.branch(ref.RootName())
		switch name, named := keyAt(ref, 1); {
		case !named:
			root.value = cty.DynamicVal
		case ref.RootName() == "stage" && c.paths.implies(name, stage.Name):
		case ref.RootName() == "self" && !isAboutVisit(ref) && stage == reader:
		case ref.RootName() == "self" && name == "visit" && reader != nil && c.paths.precedesReturn(stage.Name, reader.Name):
			root.branch(name).value = cty.NumberIntVal(1)
		case ref.RootName() == "run" && name == "status" && c.paths.precedes(stage.Name, End):
			root.branch(name).value = cty.StringVal(string(event.Failed))
		default:
			root.branch(name).value = cty.DynamicVal
		}
	}
	ctx := pureFunctions().NewChild()
	ctx.Variables = all.values()
	return ctx
}

// A referenceWalker visits each reference with the nodes that lead to it, its own last.
type referenceWalker struct {
	nodes []hclsyntax.Node
	visit func(hcl.Traversal, []hclsyntax.Node)
}

func (w *referenceWalker) Enter(node hclsyntax.Node) hcl.Diagnostics {
	w.nodes = append(w.nodes, node)
	if ref, ok := node.(*hclsyntax.ScopeTraversalExpr); ok {
		w.visit(ref.Traversal, w.nodes)
	}
	return nil
}

func (w *referenceWalker) Exit(hclsyntax.Node) hcl.Diagnostics {
	w.nodes = w.nodes[:len(w.nodes)-1]
	return nil
}
