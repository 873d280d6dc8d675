package check

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// checkGates refuses those that the file alone shows to be unable to judge the work.
func (c *checker) checkGates() {
	constants := foresight{c.constants.Scope, func(e *config.Expr) bool { return c.constants.IsConstant(e.Syntax) }}
	for _, stage := range c.w.EveryStage() {
		if constants.checkGate(&c.Problems, stage); stage.Gate != nil && stage.Gate.Accept != nil {
			c.checkAccept(stage.Gate.Accept.Syntax)
		}
	}
}

// checkAccept refuses a verdict that looks at files as they were at launch, where the work must be meant.
// Such a file may well say what the work is to be, so it can be compared with what the run gives.
func (c *checker) checkAccept(accept hclsyntax.Expression) {
	refuse := func(call *hclsyntax.FunctionCallExpr, more string) {
		c.Add(call.Range(), "A gate that cannot see the work", "This call of %s is evaluated once, at launch, so "+
			`nothing that a stage does can change it. To look at the work as it is, start the path with "${run.dir}/", `+
			"in the gate itself rather than in a local.%s", call.Name, more)
	}
	if c.constants.IsConstant(accept) {
		if frozen, _ := c.fileCalls(accept); len(frozen) > 0 {
			refuse(frozen[0], "")
		}
		return
	}
	for _, condition := range c.conditionsIn(accept, exprSet{}) {
		frozen, live := c.fileCalls(condition)
		for _, call := range frozen {
			switch {
			case live:
			case isFixedAtLaunch(condition) && (call.Name == "fileexists" || call.Name == "fileset"):
				refuse(call, "")
			case call.Name == "fileset" && !c.readsPath(call.Args[0]):
				refuse(call, ` If the files beside the workflow are meant, start it with "${path.workflow}/".`)
			}
		}
	}
}

// conditionsIn splits a verdict into the conditions that it combines.
func (c *checker) conditionsIn(syntax hclsyntax.Expression, seen exprSet) (conditions []hclsyntax.Expression) {
	resolved := c.resolve(syntax)
	if resolved != syntax && config.IsReferenceTo(syntax, "local") || seen[resolved] {
		return []hclsyntax.Expression{syntax} // All of a local is fixed at launch.
	}
	seen[resolved] = true
	var parts []hclsyntax.Expression
	switch n := resolved.(type) {
	case *hclsyntax.UnaryOpExpr:
		parts = append(parts, n.Val)
	case *hclsyntax.BinaryOpExpr:
		if n.Op == hclsyntax.OpLogicalAnd || n.Op == hclsyntax.OpLogicalOr {
			parts = append(parts, n.LHS, n.RHS)
		}
	case *hclsyntax.ConditionalExpr:
		parts = append(parts, n.Condition, n.TrueResult, n.FalseResult)
	case *hclsyntax.TupleConsExpr:
		parts = n.Exprs
	case *hclsyntax.FunctionCallExpr:
		if slices.Contains([]string{"alltrue", "anytrue", "try"}, n.Name) {
			parts = n.Args
		}
	}
	if parts == nil {
		return []hclsyntax.Expression{syntax}
	}
	for _, part := range parts {
		conditions = append(conditions, c.conditionsIn(part, seen)...)
	}
	return conditions
}

// fileCalls returns an expression's calls of file functions that are answered at launch,
// with those in the locals that it reads, and whether any other call reads files as the run goes.
func (c *checker) fileCalls(syntax hclsyntax.Expression) (frozen []*hclsyntax.FunctionCallExpr, live bool) {
	seen := exprSet{}
	var visit func(syntax hclsyntax.Expression, inLocal bool)
	visit = func(syntax hclsyntax.Expression, inLocal bool) {
		if seen[syntax] {
			return
		}
		seen[syntax] = true
		config.Each(syntax, func(call *hclsyntax.FunctionCallExpr) {
			if !eval.IsFileCall(call) {
				return
			}
			if _, constant := call.Args[0].(eval.ConstantPath); constant || inLocal {
				frozen = append(frozen, call)
			} else {
				live = true
			}
		})
		for _, ref := range syntax.Variables() {
			name, _ := config.KeyAt(ref, 1)
			if local := c.w.Locals[name]; ref.RootName() == "local" && local != nil {
				part := c.partOf(local.Syntax, ref[2:])
				if part == nil {
					part = local.Syntax
				}
				visit(part, true)
			}
		}
	}
	visit(syntax, false)
	return frozen, live
}
