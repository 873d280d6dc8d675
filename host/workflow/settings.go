package workflow

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/host/internal/suggest"
	"github.com/flow/flow/sdk"
)

// Settings are an agent stage's, with its profile's beneath them, as of launch.
type Settings struct {
	Runtime      string
	Conversation string
	Price        *Price

	// Settings lacks Dir, and what follows the run: see [Scope.Settings].
	// Its Options are set by [Binding.FitRuntime].
	sdk.Settings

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

// bindAgent returns nil if the settings have problems.
func (b *Binding) bindAgent(all *problems, stage *Stage) *Settings {
	p, scope := &problems{}, b.launch
	defer func() { all.diags = append(all.diags, p.diags...) }()

	written, diags := b.Workflow.settingsOf(stage, get(p, scope.Text, stage.Agent.profile))
	if p.diags = append(p.diags, diags...); p.diags.HasErrors() {
		return nil
	}
	s := &Settings{
		Runtime:      get(p, scope.Text, written.runtime),
		Conversation: cmp.Or(get(p, scope.Text, stage.Agent.conversation), stage.Name),
		Price:        b.bindPrice(p, written.price),
		Settings: sdk.Settings{
			Access:      sdk.Access(get(p, scope.Text, written.access)),
			Model:       get(p, scope.Text, written.model),
			Effort:      get(p, scope.Text, written.effort),
			Skills:      b.bindSkills(p, written.skills),
			MCPScope:    sdk.MCPScope(get(p, scope.Text, written.mcpScope)),
			MCPServers:  scope.mcpServers(p, written),
			Env:         map[string]string{},
			WorkflowDir: b.Workflow.Dir(),
		},
		written: written,
	}
	if written.instructions.fixedAtLaunch() {
		s.Instructions = get(p, scope.Text, written.instructions)
	}
	for _, env := range written.env {
		if env.fixedAtLaunch() {
			maps.Copy(s.Env, get(p, scope.TextMap, env))
		}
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

func (b *Binding) bindPrice(p *problems, written *price) *Price {
	if written == nil {
		return nil
	}
	input, output := get(p, b.launch.number, written.input), get(p, b.launch.number, written.output)
	// Without a price of its own, cached input is charged in full, which errs on the safe side.
	cached := cmp.Or(get(p, b.launch.number, written.cachedInput), input)
	if input == nil || output == nil {
		return nil
	}
	return &Price{Input: *input, CachedInput: *cached, Output: *output}
}

func (b *Binding) bindSkills(p *problems, e *Expr) []string {
	skills := get(p, b.launch.Texts, e)
	for i, skill := range skills {
		skills[i] = sdk.Settings{WorkflowDir: b.Workflow.Dir()}.Path(skill)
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

// Settings returns what the runtime of the scope's agent stage is to be given now.
func (s *Scope) Settings() (sdk.Settings, error) {
	bound := s.binding.Agents[s.Stage.Name]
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
	return now, s.binding.Workflow.source.errorOf(p.diags)
}
