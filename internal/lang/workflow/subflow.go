package workflow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// bindSubflow settles a subflow's source. While the run is being planned, it also
// binds the subflow to the inputs that are known by then, to check all that they fix.
func (s *Scope) bindSubflow(p *problems, stage *Stage) {
	b, written := s.binding, stage.Subflow
	if !s.mustKnow(p, written.source) {
		return
	}
	source := get(p, s.Text, written.source)
	if b.sources[s.variant(stage)] = sourcePath(source, b.Workflow.Path); b.Plan == nil || p.diags.HasErrors() {
		return
	}
	w, diags := b.library.subflow(source, written.source.syntax.Range(), b.callers)
	if p.diags = append(p.diags, diags...); w == nil {
		return
	}
	if !slices.Contains(b.Plan.Subflows[stage], w) {
		b.Plan.Subflows[stage] = append(b.Plan.Subflows[stage], w)
	}
	inner := b.nested(w)
	inner.Plan, inner.optional = b.Plan, map[string]bool{}
	for _, input := range w.Inputs {
		inner.optional[input.Name] = b.isOptional(cmp.Or(written.inputs[input.Name], written.input))
	}
	given := s.knownInputs(p, written, inner)
	if p.diags.HasErrors() {
		return
	}
	asksBefore := b.Plan.asks
	p.diags = append(p.diags, blameCaller(inner.settle(given), stage)...)
	if b.Plan.asks > asksBefore && b.concurrent(p, stage) {
		p.add(stage.at, "A question in a concurrent branch",
			"%s asks a person, so it cannot run beside other branches. Set max_parallel = 1, or ask afterwards.", source)
	}
}

func (b *Binding) nested(w *Workflow) *Binding {
	inner := newBinding(w, b.library, nil)
	inner.callers = append(slices.Clip(b.callers), w.Path)
	return inner
}

// knownInputs evaluates what it can of a subflow's input, and notes the rest as deferred.
func (s *Scope) knownInputs(p *problems, written *Subflow, inner *Binding) map[string]Given {
	ahead := s.binding.At(Moment{Item: s.Item})
	inner.deferred = map[string]bool{}
	if ahead.knows(written.input) {
		return givenOf(get(p, ahead.inputs, written.input))
	}
	given := map[string]Given{}
	for name, e := range written.inputs {
		if inner.deferred[name] = !ahead.knows(e); !inner.deferred[name] {
			given[name] = FromJSON(get(p, ahead.JSON, e))
		} else {
			given[name] = Given{}
		}
	}
	if written.inputs == nil {
		for _, input := range inner.Workflow.Inputs {
			inner.deferred[input.Name] = true
		}
	}
	return given
}

// blameCaller moves the problems of a subflow's input to the stage that gives it.
func blameCaller(err error, stage *Stage) hcl.Diagnostics {
	diags := slices.Clone(diagnosticsOf(err))
	inSubflow := strings.NewReplacer("with --input ", "in input, as ", "=VALUE", " = VALUE")
	for i, d := range diags {
		at := stage.at
		if input := stage.Subflow.input; input != nil {
			at = input.syntax.Range()
		}
		switch d.Summary {
		case "Unknown input", "Invalid input":
			diags[i] = problem(at, d.Summary+" of a subflow", "%s", d.Detail)
		case "Missing input":
			diags[i] = problem(at, d.Summary+" of a subflow", "%s", inSubflow.Replace(d.Detail))
		}
	}
	return diags
}

func (s *Scope) inputs(e *Expr) (fields map[string]json.RawMessage, err error) {
	encoded, err := s.JSON(e)
	if err == nil {
		err = json.Unmarshal(encoded, &fields)
	}
	return fields, err
}

func givenOf(fields map[string]json.RawMessage) map[string]Given {
	given := map[string]Given{}
	for name, data := range fields {
		given[name] = FromJSON(data)
	}
	return given
}

// SubflowInput evaluates the input of the scope's subflow stage.
func (s *Scope) SubflowInput() (map[string]json.RawMessage, error) {
	return s.inputs(s.Stage.Subflow.input)
}

// Enter binds the workflow of the scope's subflow stage.
func (s *Scope) Enter(input map[string]json.RawMessage) (*Binding, error) {
	b := s.binding
	w := b.library.subflows[cmp.Or(b.sources[s.variant(s.Stage)], b.sources[s.Stage.Name])]
	if w == nil {
		return nil, fmt.Errorf("the source of %q was not among those that were checked at launch", s.variant(s.Stage))
	}
	inner := b.nested(w)
	return inner, b.Workflow.source.errorOf(blameCaller(inner.settle(givenOf(input)), s.Stage))
}

// Agents returns the settings of the binding's own agent stages.
func (b *Binding) Agents() []*Settings { return slices.Collect(maps.Values(b.agents)) }
