package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/suggest"
)

// AgentSettings are those of a profile or a stage, as they are written.
type AgentSettings struct {
	Fixed        map[string]*Expr // These are the attributes that are always fixed at launch, by name.
	Instructions *Expr
	Env          []*Expr // A later one overrides an earlier one, variable by variable.
	MCP          map[string]Block
	Price        *Block
	Options      map[string]*Expr
}

func (b *Body) settings() *AgentSettings {
	s := &AgentSettings{
		Fixed: maps.Clone(b.Exprs), Instructions: b.Exprs["instructions"], Env: []*Expr{b.Exprs["env"]},
		MCP: map[string]Block{}, Options: b.options(),
	}
	maps.DeleteFunc(s.Fixed, func(name string, _ *Expr) bool { return !hasAttribute(fixedSettings, name) })
	for _, server := range b.Blocks("mcp") {
		if s.MCP[server.Name] = server.Block; server.has("run") == server.has("url") {
			b.Add(server.At, "Invalid MCP server", "An MCP server has either run or url.")
		}
	}
	for _, price := range b.Blocks("price") {
		s.Price = new(price.Block)
	}
	return s
}

func (b *Body) options() map[string]*Expr {
	if blocks := b.Blocks("options"); blocks != nil {
		return blocks[0].Exprs
	}
	return nil
}

// Checked returns the expressions that a runtime is checked against before the run.
func (s *AgentSettings) Checked() []*Expr {
	exprs := slices.AppendSeq(slices.Collect(maps.Values(s.Fixed)), maps.Values(s.Options))
	for _, server := range s.MCP {
		exprs = slices.AppendSeq(exprs, maps.Values(server.Exprs))
	}
	return slices.AppendSeq(exprs, maps.Values(cmp.Or(s.Price, &Block{}).Exprs))
}

// SettingsOf returns a new set of settings, in which a stage's are laid over the named profile's.
func (w *Definition) SettingsOf(stage *Stage, profile string) (*AgentSettings, hcl.Diagnostics) {
	var p Problems
	if profile != "" && w.Profiles[profile] == nil {
		p.Add(stage.Agent.Profile.Range(), "Unknown profile", "There is no profile %q.%s",
			profile, suggest.Hint(profile, slices.Collect(maps.Keys(w.Profiles))))
		return nil, p.Diagnostics
	}
	over, under := stage.Agent.Settings, cmp.Or(w.Profiles[profile], &AgentSettings{})
	s := &AgentSettings{
		Fixed:        merged(under.Fixed, over.Fixed),
		Instructions: cmp.Or(over.Instructions, under.Instructions),
		Env:          slices.Concat(under.Env, over.Env),
		MCP:          merged(under.MCP, over.MCP),
		Price:        cmp.Or(over.Price, under.Price),
		Options:      merged(under.Options, over.Options),
	}
	if s.Fixed["runtime"] == nil {
		p.Add(stage.At, "Missing attribute", `An agent needs runtime, such as "claude", here or in its profile.`)
	}
	if s.Fixed["access"] == nil {
		p.Add(stage.At, "Missing attribute", `An agent needs access, here or in its profile: "read", "write" or "full".`)
	}
	return s, p.Diagnostics
}

func merged[V any](under, over map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}
