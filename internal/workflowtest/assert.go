package workflowtest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/value"
)

// withoutSummary leaves run to be found in the scope's context, since in a test it is the run's summary.
func withoutSummary(e *config.Expr) *config.Expr {
	if e == nil {
		return nil
	}
	rest := *e
	rest.Refs = slices.DeleteFunc(slices.Clone(e.Refs), func(ref hcl.Traversal) bool { return ref.RootName() == "run" })
	return &rest
}

// ReadsStatus says whether the test judges for itself how the run ends.
func (t *Test) ReadsStatus() bool {
	return slices.ContainsFunc(t.asserts, func(a config.Validation) bool { return a.Condition.Reads("run", "status") })
}

// Assert evaluates the test's asserts once its run has ended. Those that do not hold come as a [*config.Error].
func (t *Test) Assert(end *eval.Scope, summary json.RawMessage) error {
	run, err := value.FromJSON(summary)
	if err != nil {
		return err
	}
	s := end.With("run", run)
	var p config.Problems
	for _, a := range t.asserts {
		holds, diags := s.Value(withoutSummary(a.Condition))
		if p.Extend(diags) || holds.True() {
			continue
		}
		message := eval.Gather(&p, s.Text, withoutSummary(a.Message))
		p.Add(a.Condition.Range(), "Assert failed", "%s", strings.TrimSpace(message+t.valuesIn(s, a.Condition)))
	}
	return t.source.ErrorOf(p.Diagnostics)
}

// valuesIn says what each reference in an expression comes to.
func (t *Test) valuesIn(s *eval.Scope, e *config.Expr) string {
	var lines []string
	for _, ref := range e.Refs {
		encoded, err := s.JSON(withoutSummary(config.ExprOfReference(e.Name, ref)))
		line := fmt.Sprintf("\n%s is %.300s", ref.SourceRange().SliceBytes(t.source.Text), encoded)
		if err == nil && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "")
}
