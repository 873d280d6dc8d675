package eval

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/internal/lang/value"
)

// bindInputs reports every unknown, missing and unfit input at once.
func (b *Binding) bindInputs(given map[string]Given) (diags hcl.Diagnostics) {
	w := b.Workflow
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if w.Input(name) == nil {
			diags = diags.Append(config.Problem(hcl.Range{}, "Unknown input", "The workflow has no input %q.%s",
				name, suggest.Hint(name, w.Names("input"))))
		}
	}
	for _, input := range w.Inputs {
		if b.deferred[input.Name] {
			continue
		}
		v, inputDiags := b.bindInput(input, given)
		if diags = append(diags, inputDiags...); !inputDiags.HasErrors() {
			b.inputs[input.Name] = v
		}
	}
	allBound := !diags.HasErrors()
	for _, input := range w.Inputs {
		if _, bound := b.inputs[input.Name]; bound {
			diags = append(diags, b.validate(input, allBound)...)
		}
	}
	return diags
}

func (b *Binding) bindInput(input *config.Input, given map[string]Given) (cty.Value, hcl.Diagnostics) {
	g, isGiven := given[input.Name]
	switch {
	case !isGiven && input.Default != nil:
		return b.launch.Value(input.Default)
	case !isGiven:
		return cty.NilVal, hcl.Diagnostics{config.Problem(input.At, "Missing input", "%s",
			strings.TrimSpace(fmt.Sprintf("Give it with --input %s=VALUE. %s", input.Name, input.Description)))}
	}
	v, err := g.as(input.Type)
	if err != nil {
		return cty.NilVal, hcl.Diagnostics{config.Problem(input.At, "Invalid input", "%s: %s.", input.Name, err)}
	}
	return v, nil
}

func (b *Binding) validate(input *config.Input, allBound bool) (diags hcl.Diagnostics) {
	for _, v := range input.Validations {
		if !b.launch.Knows(v.Condition) || !b.launch.Knows(v.Message) {
			continue
		}
		valid, conditionDiags := b.launch.Value(v.Condition)
		if conditionDiags.HasErrors() {
			if allBound { // otherwise it may have failed for want of another input
				diags = append(diags, conditionDiags...)
			}
		} else if valid.False() {
			message, err := b.launch.Text(v.Message)
			diags = append(diags, config.DiagnosticsOf(err)...)
			diags = diags.Append(config.Problem(v.Condition.Range(), "Invalid input", "%s: %s", input.Name, message))
		}
	}
	return diags
}

func (b *Binding) encodeInputs(p *config.Problems) {
	for name, v := range b.inputs {
		var err error
		if b.Input[name], err = value.ToJSON(v); err != nil {
			p.Add(b.Workflow.Input(name).At, "Invalid input", "%s: %s.", name, err)
		}
	}
}
