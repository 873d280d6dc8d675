package workflow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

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
	var p problems
	s.fitCapabilities(&p, runtime.Capabilities)
	s.fitOptions(&p, runtime.Options, optionTypes)
	return s.scope.binding.Workflow.source.errorOf(p.diags)
}

func (s *Settings) fitCapabilities(p *problems, can sdk.Capabilities) {
	stage, b := s.Stage, s.scope.binding
	written := s.written
	refuse := func(e *Expr, used, honoured bool) {
		if used && !honoured {
			p.add(e.syntax.Range(), "Unsupported setting", "The runtime %s, which %q uses, cannot honour %s. Leave it out.",
				s.Runtime, stage.Name, e.name)
		}
	}
	if !slices.Contains(can.Access, s.Access) {
		p.add(written.access.syntax.Range(), "Unsupported setting",
			"The runtime %s cannot enforce access %q. It takes %q.", s.Runtime, s.Access, can.Access)
	}
	refuse(written.model, s.Model != "", can.Model)
	refuse(written.effort, s.Effort != "", can.Effort)
	refuse(written.instructions, s.Instructions != "" || !s.scope.knows(written.instructions), can.Instructions)
	refuse(written.skills, len(s.Skills) > 0, can.Skills)
	refuse(written.mcpScope, written.mcpScope != nil && s.MCPScope == sdk.ProfileScope, can.MCP)
	refuse(stage.Agent.conversation, s.Conversation != "" && s.Conversation != stage.Name, can.Conversations)
	if !can.Images {
		for _, attach := range b.attachmentsFor(stage) {
			refuse(attach, true, false)
		}
	}
	for _, server := range written.mcp {
		if !can.MCP {
			p.add(server.at, "Unsupported setting", "The runtime %s cannot use MCP servers.", s.Runtime)
		}
	}
	if s.Price != nil && *s.Price != (Price{}) && !can.Tokens {
		p.add(written.price.at, "Unsupported setting",
			"The runtime %s counts no tokens, so the only price that it can honour is zero.", s.Runtime)
	}
}

// attachmentsFor returns the attach attributes whose images can reach an agent stage.
func (b *Binding) attachmentsFor(agent *Stage) []*Expr {
	w := b.Workflow
	var found []*Expr
	add := func(attach *Expr) {
		if ahead := b.At(Moment{}); ahead.knows(attach) {
			if paths, err := ahead.Texts(attach); err == nil && len(paths) == 0 {
				return
			}
		}
		found = append(found, attach)
	}
	add(agent.Agent.Attach)
	for _, stage := range w.Stages {
		for _, edge := range stage.Edges() {
			if edge.Attach != nil && w.nextAgents(edge.To, edge.Exhausted)[cmp.Or(agent.outer, agent).Name] {
				add(edge.Attach)
			}
		}
	}
	return found
}

// nextAgents returns the agent stages that can be the first to run from these stages on.
func (w *Workflow) nextAgents(from ...string) map[string]bool {
	agents, seen := map[string]bool{}, map[string]bool{}
	for queue := from; len(queue) > 0; queue = queue[1:] {
		switch stage := w.stages[queue[0]]; {
		case stage == nil || seen[stage.Name]:
		case stage.Agent != nil || slices.ContainsFunc(stage.Branches, func(s *Stage) bool { return s.Agent != nil }):
			agents[stage.Name] = true
		default:
			seen[stage.Name] = true
			queue = append(queue, stage.Successors()...)
		}
	}
	return agents
}

func (s *Settings) fitOptions(p *problems, declared []sdk.Option, types map[string]value.Type) {
	stage, scope := s.Stage, s.scope.binding.At(Moment{Item: s.scope.Item})
	s.options = map[string]*Expr{}
	for name, e := range s.written.options {
		v, diags := scope.check(e)
		t, known := types[name]
		switch {
		case diags.HasErrors():
			p.diags = append(p.diags, diags...)
		case v.IsNull(): // which lets one workflow hold options for several runtimes
		case !known:
			p.add(e.syntax.Range(), "Unknown option", "The runtime %s has no option %q.%s",
				s.Runtime, name, suggest.Hint(name, slices.Collect(maps.Keys(types))))
		default:
			if _, err := t.Fit(v, value.AsInput); err != nil {
				p.diags = append(p.diags, e.invalid(err))
			}
			typed := *e
			typed.want = t
			s.options[name] = &typed
		}
	}
	for _, option := range declared {
		if option.Required && s.options[option.Name] == nil {
			p.add(stage.at, "Missing option", "The runtime %s needs options { %s = ... }. %s",
				s.Runtime, option.Name, option.Description)
		}
	}
	if !p.diags.HasErrors() {
		s.Options = scope.options(p, s)
	}
}

func (s *Scope) options(p *problems, agent *Settings) json.RawMessage {
	encode := func(e *Expr) (json.RawMessage, error) {
		return evaluateAs(s, e, func(v cty.Value) (json.RawMessage, error) {
			unpinned, err := cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) {
				if word, ok := asText(part); ok {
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
		options[name] = get(p, encode, e)
	}
	encoded, _ := json.Marshal(options) // valid JSON always encodes
	return encoded
}
