// Package check finds what is refused before a run: [All] in a workflow and its inputs, and [Plugins] in its plugins.
package check

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/value"
)

// All are the checks for a new run.
var All = eval.Checks{File: func(w *eval.Workflow) hcl.Diagnostics { return checkFile(w, true) }, Launch: checkCommands}

// Essential leaves out the checks that only foresee a failure. It is too late for those in a run that is stored.
var Essential = eval.Checks{File: func(w *eval.Workflow) hcl.Diagnostics { return checkFile(w, false) }}

// A checker gathers the problems of one workflow.
type checker struct {
	config.Problems
	w          *eval.Workflow
	constants  *eval.Constants
	pathLocals map[string]bool    // These constant locals hold path.workflow in their text.
	misread    map[hcl.Range]bool // These references have been refused.
	inferred   map[*config.Expr]*value.Type
}

func newChecker(w *eval.Workflow) *checker {
	return &checker{
		w: w, constants: eval.NewConstants(w),
		pathLocals: map[string]bool{}, misread: map[hcl.Range]bool{}, inferred: map[*config.Expr]*value.Type{},
	}
}

// Outside checks the references and calls of expressions that read a workflow from another source, as a test's do.
func Outside(w *eval.Workflow, src config.Source, exprs ...*config.Expr) hcl.Diagnostics {
	quoted, definition := *w, *w.Definition
	quoted.Definition, definition.Source = &definition, src
	c := newChecker(&quoted)
	for _, e := range exprs {
		if e != nil {
			c.checkReferences(e)
			c.checkCalls(e)
		}
	}
	return c.Diagnostics
}

// checkFile finds the mistakes that show only once the whole file is decoded.
func checkFile(w *eval.Workflow, foresee bool) hcl.Diagnostics {
	c := newChecker(w)
	targetsKnown := c.checkGraph()
	faulty := map[*config.Expr]bool{}
	for _, e := range w.Exprs {
		before := len(c.Diagnostics)
		c.checkReferences(e)
		if c.checkCalls(e); len(c.Diagnostics) > before {
			faulty[e] = true
		}
	}
	for _, stage := range w.EveryStage() {
		if foresee && stage.Agent != nil && stage.Agent.Output != nil {
			c.checkFieldNames(*stage.Agent.Output, stage.Agent.OutputAt)
		}
	}
	if !c.checkLocals() {
		return c.Diagnostics // Nothing can be evaluated.
	}
	c.checkConstants(faulty)
	c.checkAgents()
	if c.constants.LoadSubflows(&c.Problems); foresee {
		if c.checkGates(); targetsKnown {
			c.checkPaths()
		}
		c.checkTypes()
	}
	return c.Diagnostics
}

// checkConstants evaluates each constant, since one that is wrong is wrong in every run.
func (c *checker) checkConstants(faulty map[*config.Expr]bool) {
	c.constants.ReadFiles()
	for _, e := range c.w.Exprs {
		if e.Program || c.w.Locals[e.Name] == e {
			c.constants.PinPrograms(e)
		}
		if faulty[e] {
			continue
		}
		if e.Constant = c.constants.IsConstant(e.Syntax); e.Constant && len(c.w.Unreadable) == 0 {
			if _, diags := c.constants.Value(e); c.Extend(diags) {
				c.inferred[e] = &value.AnyType // Its type would only repeat the problem.
			}
		}
		c.checkShell(e)
	}
}
