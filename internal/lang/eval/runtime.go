package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/sdk"
)

// Fit holds the settings to their runtime's description: one that it cannot honour
// is refused, never dropped. It must be called before they are used.
func (s *Settings) Fit(runtime sdk.Description) error {
	optionTypes := map[string]value.Type{}
	for _, option := range runtime.Options {
		t, err := value.ParseType(option.Type)
		if err != nil {
			return fmt.Errorf("plugin %s declares its option %s with a faulty type: %w", s.Runtime, option.Name, err)
		}
		optionTypes[option.Name] = t
	}
	var p config.Problems
	s.fitCapabilities(&p, runtime.Capabilities)
	s.fitOptions(&p, runtime.Options, optionTypes)
	return s.scope.binding.Workflow.Source.ErrorOf(p.Diagnostics)
}

func (s *Settings) fitCapabilities(p *config.Problems, can sdk.Capabilities) {
	stage, b := s.Stage, s.scope.binding
	written := s.written
	refuse := func(e *config.Expr, used, honoured bool) {
		if used && !honoured {
			p.Add(e.Range(), "Unsupported setting", "The runtime %s, which %q uses, does not support %s. Leave it out.",
				s.Runtime, stage.Name, e.Name)
		}
	}
	if !slices.Contains(can.Access, can.AccessFor(s.Access)) {
		p.Add(written.Plain["access"].Range(), "Unsupported setting",
			"The runtime %s cannot enforce access %q. It takes %q.", s.Runtime, s.Access, can.Access)
	}
	refuse(written.Plain["model"], s.Model != "" || s.leavesToRun("model"), can.Model)
	refuse(written.Plain["idle_timeout"], s.IdleTimeout != 0, can.Liveness)
	refuse(written.Plain["effort"], s.Effort != "" || s.leavesToRun("effort"), can.Effort)
	refuse(written.Instructions, s.Instructions != "" || !s.scope.Knows(written.Instructions), can.Instructions)
	refuse(written.Plain["skills"], len(s.Skills) > 0, can.Skills)
	refuse(written.Plain["mcp_scope"], written.Plain["mcp_scope"] != nil && s.MCPScope == sdk.ProfileScope, can.MCP)
	refuse(stage.Agent.Conversation, s.Conversation != "" && s.Conversation != stage.Name, can.Conversations)
	if !can.Images {
		for _, attach := range b.attachmentsFor(stage) {
			refuse(attach, true, false)
		}
	}
	for _, server := range written.MCP {
		if !can.MCP {
			p.Add(server.At, "Unsupported setting", "The runtime %s cannot use MCP servers.", s.Runtime)
		}
	}
	if s.Price != nil && *s.Price != (Price{}) && !can.Tokens {
		p.Add(written.Price.At, "Unsupported setting",
			"The runtime %s counts no tokens, so its price can only be zero.", s.Runtime)
	}
}

// attachmentsFor returns the attach attributes whose images can reach an agent stage.
func (b *Binding) attachmentsFor(agent *config.Stage) []*config.Expr {
	w := b.Workflow
	var found []*config.Expr
	add := func(attach *config.Expr) {
		if ahead := b.At(Moment{}); ahead.Knows(attach) {
			if paths, err := ahead.Texts(attach); err == nil && len(paths) == 0 {
				return
			}
		}
		found = append(found, attach)
	}
	add(agent.Agent.Attach)
	for _, stage := range w.Stages {
		for _, edge := range stage.Edges() {
			if edge.Attach != nil && w.Walk(holdsAgent, edge.To, edge.Exhausted)[cmp.Or(agent.Outer, agent).Name] {
				add(edge.Attach)
			}
		}
	}
	return found
}

func holdsAgent(stage *config.Stage) bool {
	return stage.Agent != nil || slices.ContainsFunc(stage.Branches, holdsAgent)
}

func (s *Settings) fitOptions(p *config.Problems, declared []sdk.Option, types map[string]value.Type) {
	stage, scope := s.Stage, s.scope.binding.At(Moment{Item: s.scope.Item})
	s.options = map[string]*config.Expr{}
	for name, e := range s.written.Options {
		v, diags := scope.Value(e)
		t, known := types[name]
		switch {
		case diags.HasErrors():
			p.Extend(diags)
		case v.IsNull(): // This lets one workflow hold options for several runtimes.
		case !known:
			p.Add(e.Range(), "Unknown option", "The runtime %s has no option %q.%s",
				s.Runtime, name, suggest.Hint(name, slices.Collect(maps.Keys(types))))
		default:
			if _, err := t.Fit(v, value.AsInput); err != nil {
				p.Diagnostics = append(p.Diagnostics, e.Invalid(err))
			}
			typed := *e
			typed.Type = t
			s.options[name] = &typed
		}
	}
	for _, option := range declared {
		if option.Required && s.options[option.Name] == nil {
			p.Add(stage.At, "Missing option", "The runtime %s needs options { %s = ... }. %s",
				s.Runtime, option.Name, option.Description)
		}
	}
	if !p.Diagnostics.HasErrors() {
		s.Options = scope.options(p, s)
	}
}

func (s *Scope) options(p *config.Problems, agent *Settings) json.RawMessage {
	encode := func(e *config.Expr) (json.RawMessage, error) {
		return evaluateAs(s, e, func(v cty.Value) (json.RawMessage, error) {
			unpinned, err := cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) {
				if word, ok := value.AsText(part); ok {
					return value.Text(s.unpin(e, word)), nil
				}
				return part, nil
			})
			if err != nil {
				return nil, err
			}
			return value.ToJSON(unpinned)
		})
	}
	options := map[string]json.RawMessage{}
	for name, e := range agent.options {
		options[name] = Gather(p, encode, e)
	}
	encoded, _ := json.Marshal(options) // Valid JSON always encodes.
	return encoded
}
