package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/sdk"
)

// An agent's model and effort may follow the run. At launch the settings then have the first value
// that the workflow spells out, so that the checks are of something that the run can come to use.

// leavesToRun says whether the settings were bound without the value of an attribute.
func (s *Settings) leavesToRun(name string) bool { return !s.scope.Knows(s.written.Plain[name]) }

// foreseenText returns the value of an attribute, or else the first that it can be seen to take.
func (s *Scope) foreseenText(p *config.Problems, e *config.Expr) string {
	if s.Knows(e) {
		return Gather(p, s.Text, e)
	}
	return append(s.choices(e.Syntax), "")[0]
}

// choices returns the texts that an expression picks from, as far as they are known at launch.
func (s *Scope) choices(syntax hclsyntax.Expression) (texts []string) {
	if text, known := value.AsText(s.foresee(syntax)); known {
		return []string{text}
	}
	var options []hclsyntax.Expression
	switch n := syntax.(type) {
	case *hclsyntax.ParenthesesExpr:
		options = append(options, n.Expression)
	case *hclsyntax.ConditionalExpr:
		// A condition that the inputs settle rules out one side.
		condition := s.foresee(n.Condition)
		if !condition.RawEquals(cty.False) {
			options = append(options, n.TrueResult)
		}
		if !condition.RawEquals(cty.True) {
			options = append(options, n.FalseResult)
		}
	case *hclsyntax.FunctionCallExpr:
		if n.Name == "try" {
			options = n.Args
		}
	case *hclsyntax.IndexExpr:
		for _, element := range elementsOf(s.foresee(n.Collection)) {
			if text, known := value.AsText(element); known {
				texts = append(texts, text)
			}
		}
	}
	for _, option := range options {
		texts = append(texts, s.choices(option)...)
	}
	return texts
}

func elementsOf(v cty.Value) []cty.Value {
	if !v.IsKnown() || v.IsNull() || v.ContainsMarked() || !v.CanIterateElements() {
		return nil
	}
	return v.AsValueSlice()
}

// withChoices returns the settings, and a copy for each other model and effort that they can be seen to take.
func (s *Settings) withChoices() []*Settings {
	all := []*Settings{s}
	vary := func(name string, field func(*Settings) *string) {
		if !s.leavesToRun(name) {
			return
		}
		for _, text := range slices.Compact(slices.Sorted(slices.Values(s.scope.choices(s.written.Plain[name].Syntax)))) {
			if other := new(*s); text != *field(s) {
				*field(other), all = text, append(all, other)
			}
		}
	}
	vary("model", func(s *Settings) *string { return &s.Model })
	vary("effort", func(s *Settings) *string { return &s.Effort })
	return all
}

// withModelNow returns the settings with the model and the effort that the run has chosen, if it is left to choose.
func (s *Scope) withModelNow(p *config.Problems, bound *Settings) *Settings {
	now := bound
	if bound.leavesToRun("model") {
		now = new(*now)
		now.Model = Gather(p, s.chosenName, bound.written.Plain["model"])
	}
	if bound.leavesToRun("effort") {
		now = new(*now)
		now.Effort = Gather(p, s.chosenName, bound.written.Plain["effort"])
	}
	return now
}

// AfterCall returns the settings for going on, outside the run, with a conversation whose latest call had this model.
func (s *Settings) AfterCall(model string) sdk.Settings {
	settings := s.Settings
	if s.leavesToRun("model") {
		settings.Model = model
	}
	if s.leavesToRun("effort") {
		settings.Effort = ""
	}
	return settings
}

// chosenName refuses what a CLI would misread, since the text may be an agent's.
func (s *Scope) chosenName(e *config.Expr) (string, error) {
	name, err := s.Text(e)
	if strings.HasPrefix(name, "-") || name != strings.TrimSpace(name) || strings.ContainsAny(name, "\n\x00") {
		return "", s.Invalid(e, fmt.Errorf("%.100q is not a valid name; remove spaces with trimspace, "+
			"or take the name from an output of an enum type", name))
	}
	return name, err
}
