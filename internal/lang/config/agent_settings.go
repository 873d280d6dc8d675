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
	Plain        map[string]*Expr // These are the model, the effort, and the attributes that are fixed at launch, by name.
	Instructions *Expr
	Env          []*Expr // A later one overrides an earlier one, variable by variable.
	MCP          map[string]Block
	Price        *Block
	Retry        map[string]*Expr
	Options      map[string]*Expr
}

func (b *Body) settings() *AgentSettings {
	s := &AgentSettings{
		Plain: maps.Clone(b.Exprs), Instructions: b.Exprs["instructions"], Env: []*Expr{b.Exprs["env"]},
		MCP: map[string]Block{}, Options: b.options(),
	}
	maps.DeleteFunc(s.Plain, func(name string, _ *Expr) bool {
		return !isModelOrEffort(name) && !hasAttribute(fixedSettings, name)
	})
	for _, server := range b.Blocks("mcp") {
		if s.MCP[server.Name] = server.Block; server.has("run") == server.has("url") {
			b.Add(server.At, "Invalid MCP server", "An MCP server has either run or url.")
		}
	}
	for _, price := range b.Blocks("price") {
		s.Price = new(price.Block)
	}
	for _, retry := range b.Blocks("retry") {
		s.Retry = retry.Exprs
	}
	return s
}

func isModelOrEffort(name string) bool { return name == "model" || name == "effort" }

func (b *Body) options() map[string]*Expr {
	if blocks := b.Blocks("options"); blocks != nil {
		return blocks[0].Exprs
	}
	return nil
}

// Checked returns the expressions that a runtime is checked against before the run.
func (s *AgentSettings) Checked() []*Expr {
	exprs := slices.AppendSeq(slices.Collect(maps.Values(s.Plain)), maps.Values(s.Options))
	exprs = slices.AppendSeq(exprs, maps.Values(s.Retry))
	for _, server := range s.MCP {
		exprs = slices.AppendSeq(exprs, maps.Values(server.Exprs))
	}
	return slices.AppendSeq(exprs, maps.Values(cmp.Or(s.Price, &Block{}).Exprs))
}

// Fixed returns those of the checked expressions that cannot be left to the run.
func (s *AgentSettings) Fixed() []*Expr {
	return slices.DeleteFunc(s.Checked(), func(e *Expr) bool { return e != nil && e.When > AtLaunch })
}

// SettingsOf returns a new set of settings, in which a stage's are laid over the named profile's.
func (w *Definition) SettingsOf(stage *Stage, profile string) (*AgentSettings, hcl.Diagnostics) {
	var p Problems
	if profile != "" && w.Profiles[profile] == nil {
		p.Add(stage.Agent.Profile.Range(), "Unknown profile", "There is no profile %q.%s",
			profile, suggest.Hint(profile, slices.Collect(maps.Keys(w.Profiles))))
		return nil, p.Diagnostics
	}
	s := stage.Agent.Settings.over(cmp.Or(w.Profiles[profile], &AgentSettings{}))
	if s.Plain["runtime"] == nil {
		p.Add(stage.At, "Missing attribute", `An agent needs runtime, such as "claude", here or in its profile.`)
	}
	if s.Plain["access"] == nil {
		p.Add(stage.At, "Missing attribute", `An agent needs access, here or in its profile: "read", "write" or "full".`)
	}
	return s, p.Diagnostics
}

// FallbackOf returns the settings with which a profile takes over a stage. Of the stage's
// own it keeps those that are about the work, and not those that are about one runtime.
func (w *Definition) FallbackOf(stage *Stage, profile string, at hcl.Range) (*AgentSettings, hcl.Diagnostics) {
	var p Problems
	under := w.Profiles[profile]
	if under == nil {
		p.Add(at, "Unknown profile", "There is no profile %q.%s",
			profile, suggest.Hint(profile, slices.Collect(maps.Keys(w.Profiles))))
		return nil, p.Diagnostics
	} else if under.Plain["runtime"] == nil {
		p.Add(at, "Missing attribute", "The profile %q is a fallback, so it needs a runtime.", profile)
	}
	own := *stage.Agent.Settings
	own.Plain, own.Price, own.Options = maps.Clone(own.Plain), nil, nil
	for _, name := range []string{"runtime", "access", "model", "effort", "idle_timeout"} {
		delete(own.Plain, name)
	}
	return own.over(under), p.Diagnostics
}

func (s *AgentSettings) over(under *AgentSettings) *AgentSettings {
	return &AgentSettings{
		Plain:        merged(under.Plain, s.Plain),
		Instructions: cmp.Or(s.Instructions, under.Instructions),
		Env:          slices.Concat(under.Env, s.Env),
		MCP:          merged(under.MCP, s.MCP),
		Price:        cmp.Or(s.Price, under.Price),
		Retry:        merged(under.Retry, s.Retry),
		Options:      merged(under.Options, s.Options),
	}
}

func merged[V any](under, over map[string]V) map[string]V {
	all := map[string]V{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}
