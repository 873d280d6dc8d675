package workflow

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/internal/lang/value"
)

func (b *body) decodeFanOut(s *Stage) {
	if slices.Contains(branchKinds, string(s.Kind)) {
		if s.ForEach = b.expr("for_each", rule{phase: inStage, check: collection}); s.ForEach != nil {
			s.ForEach.required = true
		}
	} else {
		b.refuse("is for code, agent, preview and subflow stages; put this stage in a subflow", "for_each")
	}
	if s.ForEach == nil && s.Kind != ParallelStage {
		b.refuse("is for a parallel block, or a stage with for_each", "max_parallel")
		return
	}
	s.MaxParallel = b.expr("max_parallel", rule{phase: atLaunch, want: numberType, check: func(v cty.Value) error {
		if count(v) != nil || v.Equals(cty.Zero).True() {
			return errors.New("expected a whole number, from 1")
		}
		return nil
	}})
}

func collection(v cty.Value) error {
	if !v.CanIterateElements() {
		return errors.New("expected a list or a map; range(N) counts, and split makes a list of text")
	}
	return nil
}

// decodeWith gives the services of a stage inside a parallel block to that block.
func (b *body) decodeWith(s *Stage) {
	attribute := b.attribute("with", false)
	if attribute == nil {
		return
	}
	items, diags := hcl.ExprList(attribute.Expr)
	if diags.HasErrors() {
		b.fail(attribute.Expr.Range(), "Invalid with", `with lists the names of services, such as ["web"].`)
	}
	s = cmp.Or(s.outer, s)
	for _, item := range items {
		if name := b.literalText("a service's name", item); name != "" && b.w.Service(name) == nil {
			b.fail(item.Range(), "Unknown service", "There is no service %q.%s", name, suggest.Hint(name, b.w.names("service")))
		} else if !slices.Contains(s.With, name) {
			s.With = append(s.With, name)
		}
	}
}

func (b *body) service(name string) *Service {
	defer b.finish()
	b.description()
	s := &Service{
		Name:    name,
		Command: b.program(inRun),
		Ready:   b.expr("ready", argvRule(inRun)),
		Timeout: b.expr("timeout", rule{phase: inRun, want: textType, check: duration}),
	}
	if s.Command == nil {
		b.fail(b.at, "Missing attribute", "A service needs run or script.")
	}
	return s
}

func (b *body) worktree() *Worktree {
	return &Worktree{
		Branch: b.expr("branch", rule{phase: inStage, want: textType}),
		Base:   b.expr("base", rule{phase: inStage, want: textType}),
		Copy:   b.expr("copy", rule{phase: inStage, want: listType}),
	}
}

func (b *body) subflow() *Subflow {
	s := &Subflow{
		source: b.expr("source", rule{phase: atLaunch, want: textType, required: true}),
		input:  b.expr("input", rule{phase: inStage, want: value.Type{Kind: value.Map, Element: &anyType}}),
		inputs: map[string]*Expr{},
	}
	if s.input == nil {
		return s
	}
	object, writtenOut := s.input.syntax.(*hclsyntax.ObjectConsExpr)
	if keys := writtenKeys(s.input.syntax); !writtenOut || len(keys) != len(object.Items) {
		s.inputs = nil
	} else {
		for i, name := range keys {
			s.inputs[name] = newExpr("input", object.Items[i].ValueExpr, rule{phase: inStage})
		}
	}
	return s
}
