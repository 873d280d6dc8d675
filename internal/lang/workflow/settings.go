package workflow

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/sdk"
)

// Settings are an agent stage's, with its profile's beneath them, as of launch.
type Settings struct {
	Stage        *Stage
	Runtime      string
	Conversation string // empty for the stage's own, or the item's
	Price        *Price
	// OnlyEnvVaries is set for an item of a for_each whose items differ in nothing else that is checked.
	OnlyEnvVaries bool

	// Settings lacks Dir, and what follows the run: see [Scope.Settings].
	// Its Options are set by [Settings.Fit].
	sdk.Settings

	scope   *Scope // in which they were bound
	written *settings
	options map[string]*Expr // those that are not null, with the types that the runtime declares
}

// A Price is in US dollars per million tokens.
type Price struct{ Input, CachedInput, Output float64 }

// settingsOf lays a stage's settings over the named profile's.
func (w *Workflow) settingsOf(stage *Stage, profile string) (*settings, hcl.Diagnostics) {
	var p problems
	if profile != "" && w.profiles[profile] == nil {
		p.add(stage.Agent.profile.syntax.Range(), "Unknown profile", "There is no profile %q.%s",
			profile, suggest.Hint(profile, slices.Collect(maps.Keys(w.profiles))))
		return nil, p.diags
	}
	s := stage.Agent.settings.over(w.profiles[profile])
	if s.runtime == nil {
		p.add(stage.at, "Missing attribute", `An agent needs runtime, such as "claude", here or in its profile.`)
	}
	if s.access == nil {
		p.add(stage.at, "Missing attribute", `An agent needs access, here or in its profile: "read", "write" or "full".`)
	}
	return s, p.diags
}

// conversationRuntimes remembers each conversation's runtime, since one cannot move to another.
type conversationRuntimes map[string]string

func (c conversationRuntimes) add(stage *Stage, conversation, runtime string) hcl.Diagnostics {
	if first, known := c[conversation]; known && first != runtime {
		return hcl.Diagnostics{problem(stage.at, "One conversation on two runtimes",
			"The conversation %q is held with %s, and this stage uses %s. Give it another name.",
			conversation, first, runtime)}
	}
	c[conversation] = runtime
	return nil
}

// Among returns the index of the settings in a plan that stood for these, or -1. A subflow
// is bound again as it starts, and may by then know more variables, or have other items.
func (s *Settings) Among(planned []*Settings) int {
	if i := slices.Index(planned, s); i >= 0 {
		return i
	}
	sameModel := func(p *Settings) bool { return p.Stage == s.Stage && p.Model == s.Model }
	i := slices.IndexFunc(planned, func(p *Settings) bool {
		for name, text := range p.Env {
			if s.Env[name] != text {
				return false
			}
		}
		return sameModel(p) && p.Access == s.Access && p.Effort == s.Effort && bytes.Equal(p.Options, s.Options)
	})
	if i < 0 {
		return slices.IndexFunc(planned, sameModel)
	}
	return i
}

func (s *Scope) bindAgent(all *problems, stage *Stage) {
	if agent := agentSettings(s, all, stage); agent != nil {
		if s.binding.agents[s.variant(stage)] = agent; s.binding.Plan != nil {
			s.binding.Plan.Agents = append(s.binding.Plan.Agents, agent)
		}
	}
}

// agentSettings returns nil if the settings have problems.
func agentSettings(scope *Scope, all *problems, stage *Stage) *Settings {
	p, b := &problems{}, scope.binding
	defer func() { all.diags = append(all.diags, p.diags...) }()
	if !scope.mustKnow(p, stage.Agent.profile, stage.Agent.conversation) {
		return nil
	}
	written, diags := b.Workflow.settingsOf(stage, get(p, scope.Text, stage.Agent.profile))
	if p.diags = append(p.diags, diags...); p.diags.HasErrors() || !scope.mustKnow(p, written.fixed()...) {
		return nil
	}
	s := &Settings{
		Stage:        stage,
		scope:        scope,
		Runtime:      get(p, scope.Text, written.runtime),
		Conversation: get(p, scope.Text, stage.Agent.conversation),
		Price:        scope.bindPrice(p, written.price),
		Settings: sdk.Settings{
			Access:      sdk.Access(get(p, scope.Text, written.access)),
			Model:       get(p, scope.Text, written.model),
			Effort:      get(p, scope.Text, written.effort),
			Skills:      scope.bindSkills(p, written.skills),
			MCPScope:    sdk.MCPScope(get(p, scope.Text, written.mcpScope)),
			MCPServers:  scope.mcpServers(p, written),
			Env:         map[string]string{},
			WorkflowDir: b.Workflow.Dir(),
		},
		written:       written,
		OnlyEnvVaries: scope.Item != nil && !b.variesByItem(stage),
	}
	s.Instructions = get(p, scope.Text, scope.ifKnown(written.instructions))
	for _, env := range written.env {
		maps.Copy(s.Env, get(p, scope.TextMap, scope.ifKnown(env)))
	}
	if s.MCPScope == "" {
		s.MCPScope = sdk.MachineScope
		if s.Access == sdk.Read {
			s.MCPScope = sdk.ProfileScope
		}
	}
	if !p.diags.HasErrors() && (s.Runtime == "" || s.Access == "") {
		p.add(stage.at, "Missing attribute", "The runtime and access of an agent cannot be null or empty.")
	}
	if p.diags.HasErrors() {
		return nil
	}
	return s
}

func (s *Scope) bindPrice(p *problems, written *price) *Price {
	if written == nil {
		return nil
	}
	input, output := get(p, s.number, written.input), get(p, s.number, written.output)
	// Without a price of its own, cached input is charged in full, which errs on the safe side.
	cached := cmp.Or(get(p, s.number, written.cachedInput), input)
	if input == nil || output == nil {
		return nil
	}
	return &Price{Input: *input, CachedInput: *cached, Output: *output}
}

func (s *Scope) bindSkills(p *problems, e *Expr) []string {
	skills := get(p, s.Texts, e)
	for i, skill := range skills {
		skills[i] = sdk.Settings{WorkflowDir: s.binding.Workflow.Dir()}.Path(skill)
		if _, err := os.Stat(filepath.Join(skills[i], "SKILL.md")); err != nil {
			p.add(e.syntax.Range(), "Invalid skill", "A skill is a folder with a SKILL.md, and %s has none.", skills[i])
		}
	}
	return skills
}

func (s *Scope) mcpServers(p *problems, written *settings) []sdk.MCPServer {
	var servers []sdk.MCPServer
	for _, name := range slices.Sorted(maps.Keys(written.mcp)) {
		server := written.mcp[name]
		run := get(p, s.Texts, server.run)
		if len(run) > 0 && strings.Contains(run[0], "/") && !filepath.IsAbs(run[0]) {
			run[0] = filepath.Join(s.binding.Workflow.Dir(), run[0])
		}
		servers = append(servers, sdk.MCPServer{
			Name:    name,
			Run:     run,
			Env:     get(p, s.TextMap, server.env),
			URL:     get(p, s.Text, server.url),
			Headers: get(p, s.TextMap, server.headers),
		})
	}
	return servers
}

// Agent returns the settings of the scope's agent stage, and what its runtime is to be given now.
func (s *Scope) Agent() (*Settings, sdk.Settings, error) {
	bound := cmp.Or(s.binding.agents[s.variant(s.Stage)], s.binding.agents[s.Stage.Name])
	if bound == nil {
		return nil, sdk.Settings{}, fmt.Errorf("%q was not among the agents that were checked at launch", s.variant(s.Stage))
	}
	now, p := bound.Settings, &problems{}
	now.Dir = s.Dir
	if !bound.written.instructions.fixedAtLaunch() {
		now.Instructions = get(p, s.Text, bound.written.instructions)
	}
	// These may name pinned files, which may have changed.
	now.Env = map[string]string{}
	for _, env := range bound.written.env {
		maps.Copy(now.Env, get(p, s.TextMap, env))
	}
	now.MCPServers = s.mcpServers(p, bound.written)
	now.Options = s.options(p, bound)
	return bound, now, s.binding.Workflow.source.errorOf(p.diags)
}
