package eval

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/value"
)

// foresee evaluates an expression before the run. The parts of its value that depend on the run
// are unknown, and so is all of a value that fails: the run will report that, if it still does.
func (s *Scope) foresee(syntax hclsyntax.Expression) cty.Value {
	ahead := s.binding.At(Moment{Item: s.Item})
	ahead.foreseeing = true
	v, diags := ahead.evaluate(syntax, syntax.Variables())
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	v, _ = v.UnmarkDeep()
	return v
}

// foreseenEnv returns the variables that are known at launch. One that follows
// the run must not hide the others from the checks, such as the key to sign in with.
func (s *Scope) foreseenEnv(p *config.Problems, e *config.Expr) map[string]string {
	if s.Knows(e) {
		return Gather(p, s.TextMap, e)
	}
	env, v := map[string]string{}, s.foresee(e.Syntax)
	if !v.IsKnown() || v.IsNull() || !v.Type().IsObjectType() && !v.Type().IsMapType() {
		return env
	}
	for name, item := range v.AsValueMap() {
		if !item.IsWhollyKnown() {
			continue
		}
		if text, err := value.TextType.Fit(item, value.AsAssignment); err == nil && !text.IsNull() {
			env[value.Restore(name)] = value.Bytes(text)
		}
	}
	return env
}
