package workflow

import (
	"maps"
	"slices"

	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/sdk"
)

// A Describer returns the description of a runtime or a producer, by the name that a workflow gives it.
type Describer interface {
	Runtime(name string, wanted map[string]Plugin) (sdk.Description, error)
	Producer(name string, wanted map[string]Plugin) (sdk.Description, error)
}

// Validate makes those checks of a launch that need no input, in subflows too: that the files which
// constants name are there, and that constant settings and options suit their plugins. Problems come as an [*Error].
func (w *Workflow) Validate(plugins Describer) error {
	var p problems
	w.validate(&p, plugins, map[*Workflow]bool{})
	return w.source.errorOf(p.diags)
}

func (w *Workflow) validate(all *problems, plugins Describer, done map[*Workflow]bool) {
	done[w] = true
	p, scope := &problems{diags: slices.Clone(w.unreadable)}, newBinding(w, w.library, nil).launch
	for _, stage := range w.every {
		switch inner := w.subflows[stage]; {
		case inner != nil && !done[inner]:
			inner.validate(all, plugins, done)
		case len(w.unreadable) > 0: // constants may read them
		case stage.Agent != nil:
			scope.validateAgent(p, stage, plugins)
		case stage.Preview != nil:
			scope.validatePreview(p, stage, plugins)
		}
	}
	all.diags = append(all.diags, diagnosticsOf(w.source.errorOf(p.diags))...)
}

func ifConstant(e *Expr) *Expr {
	if e != nil && e.constant {
		return e
	}
	return nil
}

// validateAgent fits the constant settings as if the others were left out.
func (s *Scope) validateAgent(p *problems, stage *Stage, plugins Describer) {
	w, agent := s.binding.Workflow, stage.Agent
	text := func(e *Expr) string { return get(p, s.Text, ifConstant(e)) }
	if agent.Prompt.constant {
		get(p, s.Prompt, agent.Prompt)
	}
	if agent.profile != nil && !agent.profile.constant {
		return
	}
	written := *agent.settings.over(w.profiles[text(agent.profile)])
	name := text(written.runtime)
	if name == "" {
		return
	}
	runtime, err := plugins.Runtime(name, w.Plugins)
	if err != nil {
		p.add(written.runtime.syntax.Range(), "The runtime cannot be used", "%s", capital(err.Error()))
		return
	}

	written.instructions, written.options = ifConstant(written.instructions), maps.Clone(written.options)
	runtime.Options = slices.Clone(runtime.Options)
	for i, option := range runtime.Options {
		if e := written.options[option.Name]; e != nil && !e.constant {
			runtime.Options[i].Required = false
		}
	}
	maps.DeleteFunc(written.options, func(_ string, e *Expr) bool { return !e.constant })
	access := sdk.Access(text(written.access))
	if access == "" {
		runtime.Capabilities.Access = []sdk.Access{access}
	}
	runtime.Capabilities.Images = true // whether any are attached can depend on the input
	settings := &Settings{
		Stage: stage, Runtime: name, Conversation: text(agent.conversation), scope: s, written: &written,
		Settings: sdk.Settings{
			Access:       access,
			Model:        text(written.model),
			Effort:       text(written.effort),
			Instructions: text(written.instructions),
			Skills:       s.bindSkills(p, ifConstant(written.skills)),
			MCPScope:     sdk.MCPScope(text(written.mcpScope)),
		},
	}
	if err := settings.Fit(runtime); diagnosticsOf(err) != nil {
		p.diags = append(p.diags, diagnosticsOf(err)...)
	} else if err != nil {
		p.add(written.runtime.syntax.Range(), "The runtime cannot be used", "%s.", capital(err.Error()))
	}
}

func (s *Scope) validatePreview(p *problems, stage *Stage, plugins Describer) {
	written := stage.Preview
	name := get(p, s.Text, ifConstant(written.producer))
	if name == "" {
		return
	}
	producer, err := plugins.Producer(name, s.binding.Workflow.Plugins)
	if err != nil {
		p.add(written.producer.syntax.Range(), "The producer cannot be used", "%s", capital(err.Error()))
		return
	}
	var names []string
	for _, option := range producer.Options {
		names = append(names, option.Name)
		e := written.options[option.Name]
		if e == nil && option.Required {
			p.add(stage.at, "Missing option", "The producer %s needs options { %s = ... }. %s",
				name, option.Name, option.Description)
		} else if text := get(p, s.optionText, ifConstant(e)); text != nil {
			t, err := value.ParseType(option.Type)
			if err == nil {
				_, err = FromText(*text).JSON(t)
			}
			if err != nil {
				p.diags = append(p.diags, e.invalid(err))
			}
		}
	}
	for option, e := range written.options {
		// Null leaves an option out, and an input may be null.
		given := get(p, s.optionText, ifConstant(e)) != nil || !e.fixedAtLaunch() && !e.readsEach()
		if given && !slices.Contains(names, option) {
			p.add(e.syntax.Range(), "Unknown option", "The producer %s has no option %q.%s",
				name, option, suggest.Hint(option, names))
		}
	}
}
