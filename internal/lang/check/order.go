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
	users map[*config.Expr][]*config.Stage // for a service's expression, the stages that it starts before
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
		for _, e := range []*config.Expr{s.Ready, s.Timeout, command.Run, command.Script, command.Env, command.Dir} {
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
	ref    hcl.Traversal
	stage  *config.Stage
	reason string
}

func (c *pathChecker) check(e *config.Expr) {
	doubts := map[hcl.Range]doubt{}
	for _, ref := range e.Refs {
		if stage := c.stageReadBy(e, ref); stage != nil {
			if reason := c.whyNotRun(stage, e); reason != "" {
				doubts[ref.SourceRange()] = doubt{ref, stage, reason}
			}
		}
	}
	if len(doubts) == 0 {
		return
	}
	_ = hclsyntax.Walk(e.Syntax, &referenceWalker{visit: func(ref hcl.Traversal, nodes []hclsyntax.Node) {
		if doubt, found := doubts[ref.SourceRange()]; found && !c.guarded(e, doubt.stage, nodes) {
			c.Add(ref.SourceRange(), "Stage may not have run", "%s. Say what to use then: try(%s, DEFAULT).",
				doubt.reason, doubt.ref.SourceRange().SliceBytes(c.w.Source.Text))
		}
	}})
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
		return false // the person sees it with the question
	}
	return e == s.MoveTo || slices.ContainsFunc(s.Set, func(a config.Assignment) bool { return a.Value == e }) ||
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
	for _, ref := range refs {
		root := all.Branch(ref.RootName())
		switch name, named := config.KeyAt(ref, 1); {
		case !named:
			root.Value = cty.DynamicVal
		case ref.RootName() == "stage" && c.paths.implies(name, stage.Name):
		case ref.RootName() == "self" && !config.IsAboutVisit(ref) && stage == reader:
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
