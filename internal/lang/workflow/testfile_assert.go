package workflow

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/value"
)

type assertion struct{ condition, message *Expr }

func readsSummary(ref hcl.Traversal) bool { return ref.RootName() == "run" }

// withoutSummary leaves run to be found in the scope's context, since in a test it is the run's summary.
func withoutSummary(e *Expr) *Expr {
	if e == nil {
		return nil
	}
	rest := *e
	rest.refs = slices.DeleteFunc(slices.Clone(e.refs), readsSummary)
	return &rest
}

func (d *decoder) decodeAssert(t *Test, block *hclsyntax.Block) {
	b := d.open(block)
	defer b.finish()
	a := assertion{
		condition: b.expr("condition", rule{phase: inRun, want: boolType, required: true}),
		message:   b.expr("error_message", rule{phase: inRun, want: textType}),
	}
	if t.Workflow == nil || a.condition == nil {
		return
	}
	t.asserts = append(t.asserts, a)
	tested, own := *t.Workflow, d.w
	tested.source = t.source
	d.w = &tested
	defer func() { d.w = own }()
	for _, e := range []*Expr{a.condition, a.message} {
		if e != nil {
			d.checkReferences(withoutSummary(e))
			d.checkCalls(e)
		}
	}
}

// ReadsStatus says whether the test judges for itself how the run ends.
func (t *Test) ReadsStatus() bool {
	return slices.ContainsFunc(t.asserts, func(a assertion) bool { return a.condition.reads("run", "status") })
}

// Assert evaluates the test's asserts once its run has ended. Those that do not hold come as an [*Error].
func (t *Test) Assert(end *Scope, summary json.RawMessage) error {
	run, err := value.FromJSON(summary)
	if err != nil {
		return err
	}
	s := *end
	s.functions = s.functions.NewChild()
	s.functions.Variables = map[string]cty.Value{"run": run}
	var p problems
	for _, a := range t.asserts {
		holds, diags := s.check(withoutSummary(a.condition))
		if p.diags = append(p.diags, diags...); diags.HasErrors() || holds.True() {
			continue
		}
		message := get(&p, s.Text, withoutSummary(a.message))
		p.add(a.condition.syntax.Range(), "Assert failed", "%s", strings.TrimSpace(message+t.valuesIn(&s, a.condition)))
	}
	return t.source.errorOf(p.diags)
}

// valuesIn says what each reference in an expression comes to.
func (t *Test) valuesIn(s *Scope, e *Expr) string {
	var lines []string
	for _, ref := range e.refs {
		part := newExpr(e.name, &hclsyntax.ScopeTraversalExpr{Traversal: ref, SrcRange: ref.SourceRange()}, rule{})
		encoded, err := s.JSON(withoutSummary(part))
		line := fmt.Sprintf("\n%s is %.300s", ref.SourceRange().SliceBytes(t.source.text), encoded)
		if err == nil && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "")
}
