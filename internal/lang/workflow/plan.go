package workflow

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A Plan is all that a run can come to need, in its subflows too, so that it can be checked before the run.
type Plan struct {
	Snapshot *Snapshot
	Agents   []*Settings
	Previews []PreviewSettings
	Plugins  map[string]Plugin
	Secrets  map[string]string      // the values of the variables that secret reads
	Subflows map[*Stage][]*Workflow // the workflows that each subflow stage can run

	asks int // how many gates that ask a person have been met
}

func newPlan(snapshot *Snapshot) *Plan {
	return &Plan{
		Snapshot: snapshot, Plugins: map[string]Plugin{}, Secrets: map[string]string{}, Subflows: map[*Stage][]*Workflow{},
	}
}

// want adds one workflow's constraints to those of the others: a run has one version of each plugin.
func (plan *Plan) want(plugins map[string]Plugin) {
	for name, more := range plugins {
		so := plan.Plugins[name]
		plan.Plugins[name] = Plugin{both(so.Version, more.Version), both(so.ToolVersion, more.ToolVersion)}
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
func (b *Binding) bindVariants(p *problems, stage *Stage) {
	if stage.Agent == nil && stage.Preview == nil && stage.Subflow == nil {
		return
	}
	scopes := []*Scope{b.launch}
	if (b.variesByItem(stage) || b.envVariesByItem(stage)) && b.launch.knows(stage.ForEach) {
		collection := get(p, b.launch.Collection, stage.ForEach)
		items, _, _ := ItemsOf(collection) // the only error is that of the line above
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
		if p.diags.HasErrors() {
			return // the other items would only repeat it
		}
	}
}

func (b *Binding) variesByItem(stage *Stage) bool {
	var exprs []*Expr
	switch {
	case stage.ForEach == nil:
	case stage.Subflow != nil:
		exprs = []*Expr{stage.Subflow.source, stage.Subflow.input}
	case stage.Preview != nil:
		exprs = append(slices.Collect(maps.Values(stage.Preview.options)), stage.Preview.producer, stage.Preview.Recipe)
	default:
		exprs = append(stage.Agent.settings.fixed(), stage.Agent.profile, stage.Agent.conversation)
		for _, profile := range b.Workflow.profiles {
			exprs = append(exprs, profile.fixed()...)
		}
	}
	return slices.ContainsFunc(exprs, (*Expr).readsEach)
}

// envVariesByItem says whether an agent's items have variables of their own that can be checked at launch.
// They cannot if the items, or what is evaluated for each, come from outside, where they may yet change.
func (b *Binding) envVariesByItem(stage *Stage) bool {
	if stage.Agent == nil || stage.ForEach == nil {
		return false
	}
	env := slices.Clone(stage.Agent.settings.env)
	for _, profile := range b.Workflow.profiles {
		env = append(env, profile.env...)
	}
	mayChange := func(e *Expr) bool {
		return (e == stage.ForEach || e.readsEach()) && (calls(e.syntax, fileFunctions...) || calls(e.syntax, "env"))
	}
	return slices.ContainsFunc(env, (*Expr).readsEach) &&
		!slices.ContainsFunc(append(env, stage.ForEach, stage.Agent.settings.instructions), mayChange)
}

// variant is the key of what is bound for a stage in this scope.
func (s *Scope) variant(stage *Stage) string {
	if s.Item == nil {
		return stage.Name
	}
	return stage.Name + s.Item.Suffix
}

// concurrent says whether a stage may run beside others of its for_each or its parallel block.
func (b *Binding) concurrent(p *problems, stage *Stage) bool {
	wide := func(s *Stage) bool {
		if !b.launch.knows(s.MaxParallel) {
			return true
		}
		width, err := b.launch.Width(s)
		p.diags = append(p.diags, diagnosticsOf(err)...)
		return width != 1
	}
	return stage.ForEach != nil && wide(stage) || stage.outer != nil && len(stage.outer.Branches) > 1 && wide(stage.outer)
}

func (b *Binding) checkConversations(p *problems) {
	type use struct {
		fanOut       *Stage
		conversation string
	}
	runtimes, used := conversationRuntimes{}, map[use]*Stage{}
	for _, variant := range slices.SortedFunc(maps.Keys(b.agents), func(x, y string) int {
		return cmp.Or(b.agents[x].Stage.at.Start.Byte-b.agents[y].Stage.at.Start.Byte, strings.Compare(x, y))
	}) {
		agent := b.agents[variant]
		stage, name := agent.Stage, cmp.Or(agent.Conversation, variant)
		p.diags = append(p.diags, runtimes.add(stage, name, agent.Runtime)...)
		if !b.concurrent(p, stage) {
			continue
		}
		u := use{cmp.Or(stage.outer, stage), name}
		itemsShare := agent.Conversation != "" && (variant == stage.Name || used[u] == stage) && stage.ForEach != nil &&
			b.concurrent(p, &Stage{ForEach: stage.ForEach, MaxParallel: stage.MaxParallel})
		if used[u] != nil && used[u] != stage || itemsShare {
			p.add(stage.at, "A conversation in two branches", "Branches that run at once cannot share the conversation %q. "+
				"Give each its own, or set max_parallel = 1.", name)
		}
		used[u] = stage
	}
}
