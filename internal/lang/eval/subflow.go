package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/config"
)

// bindSubflow settles a subflow's source. While the run is being planned, it also
// binds the subflow to the inputs that are known by then, to check all that they fix.
func (s *Scope) bindSubflow(p *config.Problems, stage *config.Stage) {
	b, written := s.binding, stage.Subflow
	if !s.mustKnow(p, written.Source) {
		return
	}
	source := Gather(p, s.Text, written.Source)
	if b.sources[s.variant(stage)] = resolvePath(b.Workflow.Dir(), source); b.Plan == nil || p.Diagnostics.HasErrors() {
		return
	}
	w, diags := b.library.subflow(source, written.Source.Range(), b.callers)
	if p.Extend(diags); w == nil {
		return
	}
	if !slices.Contains(b.Plan.Subflows[stage], w) {
		b.Plan.Subflows[stage] = append(b.Plan.Subflows[stage], w)
	}
	inner := b.nested(w)
	inner.Plan, inner.optional = b.Plan, map[string]bool{}
	for _, input := range w.Inputs {
		inner.optional[input.Name] = b.IsOptional(cmp.Or(written.Inputs[input.Name], written.Input))
	}
	given := s.knownInputs(p, written, inner)
	if p.Diagnostics.HasErrors() {
		return
	}
	asksBefore := b.Plan.asks
	p.Extend(blameCaller(inner.settle(given), stage))
	if b.Plan.asks > asksBefore && b.concurrent(p, stage) {
		p.Add(stage.At, "A question in a concurrent branch",
			"%s asks a person, so it cannot run beside other branches. Set max_parallel = 1, or ask afterwards.", source)
	}
}

func (b *Binding) nested(w *Workflow) *Binding {
	inner := newBinding(w, b.library)
	inner.callers = append(slices.Clip(b.callers), w.Path)
	return inner
}

// knownInputs evaluates what it can of a subflow's input, and notes the rest as deferred.
func (s *Scope) knownInputs(p *config.Problems, written *config.Subflow, inner *Binding) map[string]Given {
	ahead := s.binding.At(Moment{Item: s.Item})
	inner.deferred = map[string]bool{}
	if ahead.Knows(written.Input) {
		return GivenOf(Gather(p, ahead.inputs, written.Input))
	}
	given := map[string]Given{}
	for name, e := range written.Inputs {
		if inner.deferred[name] = !ahead.Knows(e); !inner.deferred[name] {
			given[name] = FromJSON(Gather(p, ahead.JSON, e))
		} else {
			given[name] = Given{}
		}
	}
	if written.Inputs == nil {
		for _, input := range inner.Workflow.Inputs {
			inner.deferred[input.Name] = true
		}
	}
	return given
}

// blameCaller moves the problems of a subflow's input to the stage that gives it.
func blameCaller(err error, stage *config.Stage) hcl.Diagnostics {
	diags := slices.Clone(config.DiagnosticsOf(err))
	for i, d := range diags {
		at := stage.At
		if input := stage.Subflow.Input; input != nil {
			at = input.Range()
		}
		switch d.Summary {
		case "Unknown input", "Invalid input":
			diags[i] = config.Problem(at, d.Summary+" of a subflow", "%s", d.Detail)
		case "Missing input":
			diags[i] = config.Problem(at, d.Summary+" of a subflow", "%s", AsInputAttribute(d.Detail))
		}
	}
	return diags
}

// AsInputAttribute rewords the remedy for a missing input, for someone who gives it in an attribute and not by a flag.
func AsInputAttribute(detail string) string {
	return strings.NewReplacer("with --input ", "in input, as ", "=VALUE", " = VALUE").Replace(detail)
}

func (s *Scope) inputs(e *config.Expr) (fields map[string]json.RawMessage, err error) {
	encoded, err := s.JSON(e)
	if err == nil {
		err = json.Unmarshal(encoded, &fields)
	}
	return fields, err
}

// SubflowInput evaluates the input of the scope's subflow stage.
func (s *Scope) SubflowInput() (map[string]json.RawMessage, error) {
	return s.inputs(s.Stage.Subflow.Input)
}

// Enter binds the workflow of the scope's subflow stage.
func (s *Scope) Enter(input map[string]json.RawMessage) (*Binding, error) {
	b := s.binding
	w := b.library.subflows[cmp.Or(b.sources[s.variant(s.Stage)], b.sources[s.Stage.Name])]
	if w == nil {
		return nil, fmt.Errorf("the source of %q was not among those that were checked at launch", s.variant(s.Stage))
	}
	inner := b.nested(w)
	return inner, b.Workflow.Source.ErrorOf(blameCaller(inner.settle(GivenOf(input)), s.Stage))
}

// Agents returns the settings of the binding's own agent stages.
func (b *Binding) Agents() (all []*Settings) {
	for _, agent := range b.agents {
		all = append(all, agent.withFallbacks()...)
	}
	return all
}

// IsOptional says whether an expression reads an input that a when or a for_each tests too, here or in a
// caller. That is how a workflow skips a command that was left blank. If it does not, the stage fails.
func (b *Binding) IsOptional(e *config.Expr) bool {
	w := b.Workflow
	var tests []*config.Expr
	for _, stage := range w.EveryStage() {
		tests = append(tests, stage.When, stage.ForEach)
		for _, edge := range stage.On {
			tests = append(tests, edge.When)
		}
	}
	tested := w.InputsOf(tests...)
	return slices.ContainsFunc(w.InputsOf(e), func(name string) bool {
		return b.optional[name] || slices.Contains(tested, name)
	})
}
