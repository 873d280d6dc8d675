package check

import (
	"fmt"
	"slices"

	"github.com/flow/flow/internal/lang/config"
)

// whySkipped is empty unless a when can leave a stage without a result while an expression is evaluated.
func (c *pathChecker) whySkipped(stage *config.Stage, e *config.Expr) string {
	for _, when := range stage.Conditions() {
		if !slices.ContainsFunc(conditionsOver(e), func(held *config.Expr) bool { return c.agree(when, held) }) {
			return fmt.Sprintf("The when on line %d can skip %q, which then has no result", when.Range().Start.Line, stage.Name)
		}
	}
	return ""
}

// conditionsOver returns those that have been found true whenever an expression is evaluated.
func conditionsOver(e *config.Expr) []*config.Expr {
	if e.Stage == nil {
		return nil
	}
	return slices.DeleteFunc(e.Stage.Conditions(), func(when *config.Expr) bool { return when == e })
}

// agree is true of one condition, and of two that are written alike and cannot change during a run.
func (c *pathChecker) agree(a, b *config.Expr) bool {
	if a == b {
		return true
	}
	_, readsFiles := c.fileCalls(a.Syntax)
	return c.w.Written(a) == c.w.Written(b) && a.FixedAtLaunch() && !readsFiles && !config.Calls(a.Syntax, "env")
}
