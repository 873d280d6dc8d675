package eval

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lang/config"
)

// A Plan is all that a run can come to need, in its subflows too, so that it can be checked before the run.
type Plan struct {
	Snapshot *Snapshot
	Agents   []*Settings
	Previews []PreviewSettings
	Plugins  map[string]config.Plugin
	Secrets  map[string]string             // These are the variables that secret reads.
	Subflows map[*config.Stage][]*Workflow // Each subflow stage can run these workflows.
	Git      GitNeeds
	// Confined are the commands, commits and services that need flow's sandbox.
	Confined []Confined

	asks int // It counts the gates met so far that ask a person.
}

func newPlan(snapshot *Snapshot) *Plan {
	return &Plan{
		Snapshot: snapshot, Plugins: map[string]config.Plugin{}, Secrets: map[string]string{},
		Subflows: map[*config.Stage][]*Workflow{},
	}
}

// want adds one workflow's constraints to those of the others: a run has one version of each plugin.
func (plan *Plan) want(plugins map[string]config.Plugin) {
	for name, more := range plugins {
		so := plan.Plugins[name]
		plan.Plugins[name] = config.Plugin{
			Version: both(so.Version, more.Version), ToolVersion: both(so.ToolVersion, more.ToolVersion),
		}
	}
}

func both(a, b string) string {
	if a == "" || b == "" || strings.Contains(a, b) && !strings.Contains(a, "||") {
		return cmp.Or(a, b)
	}
	var alternatives []string
	for first := range strings.SplitSeq(a, "||") {
		for second := range strings.SplitSeq(b, "||") {
			alternatives = append(alternatives, strings.TrimSpace(first)+", "+strings.TrimSpace(second))
		}
	}
	return strings.Join(alternatives, " || ")
}

// bindVariants settles what is fixed at launch of one stage: once, or once for each item if that depends on it.
func (b *Binding) bindVariants(p *config.Problems, stage *config.Stage) {
	if stage.Agent == nil && stage.Preview == nil && stage.Subflow == nil {
		return
	}
	scopes := []*Scope{b.launch}
	if (b.variesByItem(stage) || b.envVariesByItem(stage)) && b.launch.Knows(stage.ForEach) {
		collection := Gather(p, b.launch.Collection, stage.ForEach)
		items, _, _ := ItemsOf(collection) // Its only error is that of the line above.
		scopes = nil
		for _, item := range items {
			scope := *b.launch
			scope.Item = &item
			scopes = append(scopes, &scope)
		}
	}
	for _, scope := range scopes {
		switch {
		case stage.Agent != nil:
			scope.bindAgent(p, stage)
		case stage.Preview != nil && b.Plan != nil:
			scope.planPreview(p, stage)
		case stage.Subflow != nil:
			scope.bindSubflow(p, stage)
		}
		if p.Diagnostics.HasErrors() {
			return // The other items would only repeat the problem.
		}
	}
}

func (b *Binding) variesByItem(stage *config.Stage) bool {
	var exprs []*config.Expr
	switch {
	case stage.ForEach == nil:
	case stage.Subflow != nil:
		exprs = []*config.Expr{stage.Subflow.Source, stage.Subflow.Input}
	case stage.Preview != nil:
		exprs = append(slices.Collect(maps.Values(stage.Preview.Options)), stage.Preview.Producer, stage.Preview.Recipe)
	default:
		exprs = append(stage.Agent.Settings.Checked(), stage.Agent.Profile, stage.Agent.Conversation)
		for _, profile := range b.Workflow.Profiles {
			exprs = append(exprs, profile.Checked()...)
		}
	}
	return slices.ContainsFunc(exprs, (*config.Expr).ReadsEach)
}

// envVariesByItem says whether an agent's items have variables of their own that can be checked at launch.
// They cannot if the items, or what is evaluated for each, come from outside, where they may yet change.
func (b *Binding) envVariesByItem(stage *config.Stage) bool {
	if stage.Agent == nil || stage.ForEach == nil {
		return false
	}
	env := slices.Clone(stage.Agent.Settings.Env)
	for _, profile := range b.Workflow.Profiles {
		env = append(env, profile.Env...)
	}
	mayChange := func(e *config.Expr) bool {
		return (e == stage.ForEach || e.ReadsEach()) && config.Calls(e.Syntax, append([]string{"env"}, fileFunctions...)...)
	}
	return slices.ContainsFunc(env, (*config.Expr).ReadsEach) &&
		!slices.ContainsFunc(append(env, stage.ForEach, stage.Agent.Settings.Instructions), mayChange)
}

// variant is the key of what is bound for a stage in this scope.
func (s *Scope) variant(stage *config.Stage) string {
	if s.Item == nil {
		return stage.Name
	}
	return stage.Name + s.Item.Suffix
}

// concurrent says whether a stage may run beside others of its for_each or its parallel block.
func (b *Binding) concurrent(p *config.Problems, stage *config.Stage) bool {
	wide := func(s *config.Stage) bool {
		if !b.launch.Knows(s.MaxParallel) {
			return true
		}
		width, err := b.launch.Width(s)
		p.Extend(config.DiagnosticsOf(err))
		return width != 1
	}
	return stage.ForEach != nil && wide(stage) || stage.Outer != nil && len(stage.Outer.Branches) > 1 && wide(stage.Outer)
}

func (b *Binding) checkConversations(p *config.Problems) {
	type use struct {
		fanOut       *config.Stage
		conversation string
	}
	runtimes, used := ConversationRuntimes{}, map[use]*config.Stage{}
	for _, variant := range slices.SortedFunc(maps.Keys(b.agents), func(x, y string) int {
		return cmp.Or(b.agents[x].Stage.At.Start.Byte-b.agents[y].Stage.At.Start.Byte, strings.Compare(x, y))
	}) {
		agent := b.agents[variant]
		stage, name := agent.Stage, cmp.Or(agent.Conversation, variant)
		p.Extend(runtimes.Add(stage, name, agent.Runtime))
		if !b.concurrent(p, stage) {
			continue
		}
		u := use{cmp.Or(stage.Outer, stage), name}
		itemsShare := agent.Conversation != "" && (variant == stage.Name || used[u] == stage) && stage.ForEach != nil &&
			b.concurrent(p, &config.Stage{ForEach: stage.ForEach, MaxParallel: stage.MaxParallel})
		if used[u] != nil && used[u] != stage || itemsShare {
			p.Add(stage.At, "A conversation in two branches", "Branches that run at once cannot share the conversation %q. "+
				"Give each its own, or set max_parallel = 1.", name)
		}
		used[u] = stage
	}
}
