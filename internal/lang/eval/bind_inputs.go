package eval

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/internal/lang/value"
)

// bindInputs reports every unknown, missing and unfit input at once.
func (b *Binding) bindInputs(p *config.Problems, given map[string]Given) {
	w := b.Workflow
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if w.Input(name) == nil {
			p.Add(hcl.Range{}, "Unknown input", "The workflow has no input %q.%s", name, suggest.Hint(name, w.Names("input")))
		}
	}
	for _, input := range w.Inputs {
		switch g, isGiven := given[input.Name]; {
		case b.deferred[input.Name]:
		case isGiven:
			if v, err := g.as(input.Type); err != nil {
				p.Add(input.At, "Invalid input", "%s: %s.", input.Name, err)
			} else {
				b.inputs[input.Name] = v
			}
		case input.Default == nil:
			remedy := fmt.Sprintf("Give it with --input %s=VALUE. %s", input.Name, input.Description)
			p.Add(input.At, "Missing input", "%s", strings.TrimSpace(remedy))
		default:
			if v, diags := b.launch.Value(input.Default); !p.Extend(diags) {
				b.inputs[input.Name] = v
			}
		}
	}
	allBound := !p.Diagnostics.HasErrors()
	for _, input := range w.Inputs {
		if _, bound := b.inputs[input.Name]; bound {
			b.validate(p, input, allBound)
		}
	}
}

func (b *Binding) validate(p *config.Problems, input *config.Input, allBound bool) {
	for _, v := range input.Validations {
		if !b.launch.Knows(v.Condition) || !b.launch.Knows(v.Message) {
			continue
		}
		if valid, diags := b.launch.Value(v.Condition); !diags.HasErrors() && valid.False() {
			p.Add(v.Condition.Range(), "Invalid input", "%s: %s", input.Name, Gather(p, b.launch.Text, v.Message))
		} else if allBound { // Otherwise the condition may have failed for want of another input.
			p.Extend(diags)
		}
	}
}

func (b *Binding) encodeInputs(p *config.Problems) {
	for name, v := range b.inputs {
		var err error
		if b.Input[name], err = value.ToJSON(v); err != nil {
			p.Add(b.Workflow.Input(name).At, "Invalid input", "%s: %s.", name, err)
		}
	}
}
