package eval

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/sdk"
)

// Settings are an agent stage's, with its profile's beneath them, as of launch.
type Settings struct {
	Stage        *config.Stage
	Runtime      string
	Conversation string // It is empty if the stage or the item has its own.
	Price        *Price
	Previews     []string // The agent may look at its work with these producers.
	// These are nil or zero where the workflow leaves them to the engine.
	Retries     *int
	WaitUpTo    *time.Duration
	IdleTimeout time.Duration
	// Fallbacks take over in this order. Each has the name of its profile in Fallback.
	Fallbacks []*Settings
	Fallback  string
	// OnlyEnvVaries is set for an item of a for_each whose items differ in nothing else that is checked.
	OnlyEnvVaries bool

	// Settings lacks Dir, and what follows the run: see [Scope.Agents] and [Scope.SettingsNow].
	// Its Options are set by [Settings.Fit].
	sdk.Settings

	scope   *Scope // The settings were bound in this scope.
	written *config.AgentSettings
	options map[string]*config.Expr // These are not null, and have the types that the runtime declares.
}

// A Price is in US dollars per million tokens.
type Price struct{ Input, CachedInput, Output float64 }

// ConversationRuntimes remembers each conversation's runtime, since one cannot move to another.
type ConversationRuntimes map[string]string

// Add notes a stage's use of a conversation, and refuses it if the runtime differs.
func (c ConversationRuntimes) Add(stage *config.Stage, conversation, runtime string) hcl.Diagnostics {
	if first, known := c[conversation]; known && first != runtime {
		return hcl.Diagnostics{config.Problem(stage.At, "One conversation on two runtimes",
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

func (s *Scope) bindAgent(all *config.Problems, stage *config.Stage) {
	if agent := agentSettings(s, all, stage); agent != nil {
		if s.binding.agents[s.variant(stage)] = agent; s.binding.Plan != nil {
			for _, one := range agent.withFallbacks() {
				s.binding.Plan.Agents = append(s.binding.Plan.Agents, one.withChoices()...)
				s.planLooks(one)
			}
		}
	}
}

// agentSettings returns nil if the settings have problems.
func agentSettings(scope *Scope, all *config.Problems, stage *config.Stage) *Settings {
	p, b := &config.Problems{}, scope.binding
	defer func() { all.Extend(p.Diagnostics) }()
	if !scope.mustKnow(p, stage.Agent.Profile, stage.Agent.Conversation) {
		return nil
	}
	profile := Gather(p, scope.Text, stage.Agent.Profile)
	written, diags := b.Workflow.SettingsOf(stage, profile)
	if p.Extend(diags); p.Diagnostics.HasErrors() {
		return nil
	}
	s := bindSettings(scope, p, stage, written, "")
	if s == nil {
		return nil
	}
	for _, name := range Gather(p, scope.Texts, written.Plain["fallback"]) {
		instead, diags := b.Workflow.FallbackOf(stage, name, written.Plain["fallback"].Range())
		if p.Extend(diags) || name == profile {
			continue
		}
		instead.Plain["access"] = cmp.Or(instead.Plain["access"], written.Plain["access"])
		if fallback := bindSettings(scope, p, stage, instead, s.Access); fallback != nil {
			fallback.Fallback, s.Fallbacks = name, append(s.Fallbacks, fallback)
		}
	}
	if p.Diagnostics.HasErrors() {
		return nil
	}
	return s
}

func (s *Settings) withFallbacks() []*Settings { return append([]*Settings{s}, s.Fallbacks...) }

// bindSettings returns nil if the settings have problems. Their access is at most widest, unless that is empty.
func bindSettings(
	scope *Scope, p *config.Problems, stage *config.Stage, written *config.AgentSettings, widest sdk.Access,
) *Settings {
	if !scope.mustKnow(p, written.Fixed()...) {
		return nil
	}
	s, levels := scope.PlainSettings(p, stage, written), []sdk.Access{sdk.Read, sdk.Write, sdk.Full}
	if widest != "" && (s.Access == "" || slices.Index(levels, s.Access) > slices.Index(levels, widest)) {
		s.Access = widest
	}
	s.Conversation, s.Price = Gather(p, scope.Text, stage.Agent.Conversation), scope.bindPrice(p, written.Price)
	s.MCPServers, s.OnlyEnvVaries = scope.mcpServers(p, written), scope.Item != nil && !scope.binding.variesByItem(stage)
	if attempts := Gather(p, scope.Number, written.Retry["attempts"]); attempts != nil {
		s.Retries = new(int(*attempts))
	}
	if Gather(p, scope.Text, written.Retry["wait_up_to"]) != "" {
		s.WaitUpTo = new(Gather(p, scope.Duration, written.Retry["wait_up_to"]))
	}
	for _, env := range written.Env {
		maps.Copy(s.Env, scope.foreseenEnv(p, env))
	}
	if s.MCPScope == "" {
		s.MCPScope = sdk.MachineScope
		if s.Access == sdk.Read {
			s.MCPScope = sdk.ProfileScope
		}
	}
	if !p.Diagnostics.HasErrors() && (s.Runtime == "" || s.Access == "") {
		p.Add(stage.At, "Missing attribute", "The runtime and access of an agent cannot be null or empty.")
	}
	if p.Diagnostics.HasErrors() {
		return nil
	}
	return s
}

// PlainSettings evaluates the settings that are one attribute each. Those are all that can be checked without inputs.
func (s *Scope) PlainSettings(p *config.Problems, stage *config.Stage, written *config.AgentSettings) *Settings {
	text := func(name string) string { return Gather(p, s.Text, written.Plain[name]) }
	plain := sdk.Settings{
		Access:       sdk.Access(text("access")),
		Model:        s.foreseenText(p, written.Plain["model"]),
		Effort:       s.foreseenText(p, written.Plain["effort"]),
		Instructions: Gather(p, s.Text, s.ifKnown(written.Instructions)),
		Skills:       s.bindSkills(p, written.Plain["skills"]),
		Writable:     Gather(p, s.Texts, written.Plain["writable"]),
		MCPScope:     sdk.MCPScope(text("mcp_scope")),
		Env:          map[string]string{},
		WorkflowDir:  s.binding.Workflow.Dir(),
	}
	return &Settings{
		Stage: stage, Runtime: text("runtime"), IdleTimeout: Gather(p, s.Duration, written.Plain["idle_timeout"]),
		Previews: s.bindPreviews(p, written), Settings: plain, scope: s, written: written,
	}
}

func (s *Scope) bindPrice(p *config.Problems, written *config.Block) *Price {
	if written == nil {
		return nil
	}
	input, output := Gather(p, s.Number, written.Exprs["input"]), Gather(p, s.Number, written.Exprs["output"])
	// Without a price of its own, cached input is charged in full, which errs on the safe side.
	cached := cmp.Or(Gather(p, s.Number, written.Exprs["cached_input"]), input)
	if input == nil || output == nil {
		return nil
	}
	return &Price{Input: *input, CachedInput: *cached, Output: *output}
}

func (s *Scope) bindSkills(p *config.Problems, e *config.Expr) []string {
	skills := Gather(p, s.Texts, e)
	for i, skill := range skills {
		skills[i] = sdk.Settings{WorkflowDir: s.binding.Workflow.Dir()}.Path(skill)
		if _, err := s.files.disk.Stat(filepath.Join(skills[i], "SKILL.md")); err != nil {
			p.Add(e.Range(), "Invalid skill", "A skill is a folder with a SKILL.md, and %s has none.", skills[i])
		}
	}
	return skills
}

func (s *Scope) mcpServers(p *config.Problems, written *config.AgentSettings) []sdk.MCPServer {
	var servers []sdk.MCPServer
	for _, name := range slices.Sorted(maps.Keys(written.MCP)) {
		server := written.MCP[name].Exprs
		run := Gather(p, s.Texts, server["run"])
		if len(run) > 0 && strings.Contains(run[0], "/") && !filepath.IsAbs(run[0]) {
			run[0] = filepath.Join(s.binding.Workflow.Dir(), run[0])
		}
		servers = append(servers, sdk.MCPServer{
			Name:    name,
			Run:     run,
			Env:     Gather(p, s.TextMap, server["env"]),
			URL:     Gather(p, s.Text, server["url"]),
			Headers: Gather(p, s.TextMap, server["headers"]),
		})
	}
	return servers
}

// Agents returns the settings of the scope's agent stage, and then those of its fallbacks.
func (s *Scope) Agents() ([]*Settings, error) {
	bound := cmp.Or(s.binding.agents[s.variant(s.Stage)], s.binding.agents[s.Stage.Name])
	if bound == nil {
		return nil, fmt.Errorf("%q was not among the agents that were checked at launch", s.variant(s.Stage))
	}
	agents, p := bound.withFallbacks(), &config.Problems{}
	for i, agent := range agents {
		agents[i] = s.withModelNow(p, agent)
	}
	return agents, s.binding.Workflow.Source.ErrorOf(p.Diagnostics)
}

// SettingsNow returns what the runtime of one of the scope's agents is to be given now.
func (s *Scope) SettingsNow(bound *Settings) (sdk.Settings, error) {
	now, p := bound.Settings, &config.Problems{}
	now.Dir = s.Dir
	if !bound.written.Instructions.FixedAtLaunch() {
		now.Instructions = Gather(p, s.Text, bound.written.Instructions)
	}
	// These may name pinned files, which may have changed.
	now.Env = map[string]string{}
	for _, env := range bound.written.Env {
		maps.Copy(now.Env, Gather(p, s.TextMap, env))
	}
	now.MCPServers = s.mcpServers(p, bound.written)
	now.Options = s.options(p, bound)
	return now, s.binding.Workflow.Source.ErrorOf(p.Diagnostics)
}
