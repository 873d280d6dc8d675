package check

import (
	"cmp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/value"
)

// checkFieldNames holds an agent's output to Anthropic's rule for the properties of a tool,
// which is how the type reaches a model. It holds for every runtime, since an input may choose that.
func (c *checker) checkFieldNames(t value.Type, at hcl.Range) {
	const (
		longest = 64
		allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	)
	if t.Element != nil {
		c.checkFieldNames(*t.Element, at)
	}
	for _, field := range t.Fields {
		if field.Name == "" || len(field.Name) > longest || strings.Trim(field.Name, allowed) != "" {
			c.Add(at, "Invalid field name", "A model's provider can refuse the name %q. In an agent's output, a name "+
				"has 1 to %d characters, each a letter from a to z or A to Z, a digit, _, . or -.", field.Name, longest)
		}
		c.checkFieldNames(field.Type, at)
	}
}

// checkAgents settles the agents as far as constants allow. Bind settles the rest.
func (c *checker) checkAgents() {
	conversations := eval.ConversationRuntimes{}
	for _, stage := range c.w.EveryStage() {
		if stage.Agent == nil {
			continue
		}
		text := func(e *config.Expr) (string, bool) {
			if e == nil {
				return "", true
			}
			return c.constants.TextOf(e.Syntax)
		}
		profile, known := text(stage.Agent.Profile)
		if !known {
			continue
		}
		s, diags := c.w.SettingsOf(stage, profile)
		if c.Extend(diags) {
			continue
		}
		if fallback := s.Plain["fallback"]; fallback != nil {
			names, _ := hcl.ExprList(fallback.Syntax) // A list that is computed is checked at launch.
			for _, written := range names {
				if name, known := c.constants.TextOf(written.(hclsyntax.Expression)); known {
					_, diags := c.w.FallbackOf(stage, name, written.Range())
					c.Extend(diags)
				}
			}
		}
		runtime, runtimeKnown := text(s.Plain["runtime"])
		if conversation, known := text(stage.Agent.Conversation); known && runtimeKnown {
			c.Extend(conversations.Add(stage, cmp.Or(conversation, stage.Name), runtime))
		}
	}
}
