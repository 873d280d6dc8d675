package workflow

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// checkGates refuses those that the file alone shows to be unable to judge the work.
func (d *decoder) checkGates() {
	var p problems
	constants := foresight{d.constants, func(e *Expr) bool { return d.isConstant(e.syntax) }}
	for _, stage := range d.w.every {
		if constants.checkGate(&p, stage); stage.Gate != nil && stage.Gate.Accept != nil {
			d.checkAccept(stage.Gate.Accept.syntax)
		}
	}
	d.diags = append(d.diags, p.diags...)
}

// checkAccept refuses a verdict that looks at files as they were at launch, where the work must be meant.
// Such a file may well say what the work is to be, so it can be compared with what the run gives.
func (d *decoder) checkAccept(accept hclsyntax.Expression) {
	refuse := func(call *hclsyntax.FunctionCallExpr, more string) {
		d.fail(call.Range(), "A gate that cannot see the work", "This call of %s is answered once, at launch, so "+
			`nothing that a stage does can change it. To look at the work as it is, start the path with "${run.dir}/", `+
			"in the gate itself rather than in a local.%s", call.Name, more)
	}
	if d.isConstant(accept) {
		if frozen, _ := d.fileCalls(accept); len(frozen) > 0 {
			refuse(frozen[0], "")
		}
		return
	}
	for _, condition := range d.conditionsIn(accept, exprSet{}) {
		frozen, live := d.fileCalls(condition)
		fixed := newExpr("", condition, rule{}).fixedAtLaunch()
		for _, call := range frozen {
			switch {
			case live:
			case fixed && (call.Name == "fileexists" || call.Name == "fileset"):
				refuse(call, "")
			case call.Name == "fileset" && !d.readsPath(call.Args[0]):
				refuse(call, ` If the files beside the workflow are meant, start it with "${path.workflow}/".`)
			}
		}
	}
}

// conditionsIn splits a verdict into the conditions that it combines.
func (d *decoder) conditionsIn(syntax hclsyntax.Expression, seen exprSet) (conditions []hclsyntax.Expression) {
	resolved := d.resolve(syntax)
	if resolved != syntax && isReferenceTo(syntax, "local") || seen[resolved] {
		return []hclsyntax.Expression{syntax} // all of a local is fixed at launch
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
		conditions = append(conditions, d.conditionsIn(part, seen)...)
	}
	return conditions
}

// fileCalls returns an expression's calls of file functions that are answered at launch,
// with those in the locals that it reads, and whether any other call reads files as the run goes.
func (d *decoder) fileCalls(syntax hclsyntax.Expression) (frozen []*hclsyntax.FunctionCallExpr, live bool) {
	seen := exprSet{}
	var visit func(syntax hclsyntax.Expression, inLocal bool)
	visit = func(syntax hclsyntax.Expression, inLocal bool) {
		if seen[syntax] {
			return
		}
		seen[syntax] = true
		eachCall(syntax, func(call *hclsyntax.FunctionCallExpr) {
			if !isFileCall(call) {
				return
			}
			if _, constant := call.Args[0].(constantPath); constant || inLocal {
				frozen = append(frozen, call)
			} else {
				live = true
			}
		})
		for _, ref := range syntax.Variables() {
			name, _ := keyAt(ref, 1)
			if local := d.w.locals[name]; ref.RootName() == "local" && local != nil {
				part := d.partOf(local.syntax, ref[2:])
				if part == nil {
					part = local.syntax
				}
				visit(part, true)
			}
		}
	}
	visit(syntax, false)
	return frozen, live
}
