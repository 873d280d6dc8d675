package check

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/sdk"
)

// A Describer returns the description of a runtime or a producer, by the name that a workflow gives it.
type Describer interface {
	Runtime(name string, wanted map[string]config.Plugin) (sdk.Description, error)
	Producer(name string, wanted map[string]config.Plugin) (sdk.Description, error)
}

// Plugins makes those checks of a launch that need no input, in subflows too: that the files which
// constants name are there, and that constant settings and options suit their plugins.
func Plugins(w *eval.Workflow, plugins Describer) error {
	var p config.Problems
	checkPlugins(&p, w, plugins, map[*eval.Workflow]bool{})
	return w.Source.ErrorOf(p.Diagnostics)
}

func checkPlugins(all *config.Problems, w *eval.Workflow, plugins Describer, done map[*eval.Workflow]bool) {
	done[w] = true
	p, scope := &config.Problems{Diagnostics: slices.Clone(w.Unreadable)}, w.Unbound()
	for _, stage := range w.EveryStage() {
		switch inner := w.Subflows[stage]; {
		case inner != nil && !done[inner]:
			checkPlugins(all, inner, plugins, done)
		case len(w.Unreadable) > 0: // The constants may need the files that are missing.
		case stage.Agent != nil:
			checkRuntime(p, scope, stage, plugins)
		case stage.Preview != nil:
			checkProducer(p, scope, stage, plugins)
		}
	}
	all.Extend(config.DiagnosticsOf(w.Source.ErrorOf(p.Diagnostics)))
}

// undescribed keeps a [Describer]'s error as the Extra of the problem, where its caller can know it again.
func undescribed(at hcl.Range, kind string, err error) hcl.Diagnostics {
	problem := config.Problem(at, "The "+kind+" cannot be used", "%s", config.Capital(err.Error()))
	problem.Extra = err
	return hcl.Diagnostics{problem}
}

func ifConstant(e *config.Expr) *config.Expr {
	if e != nil && e.Constant {
		return e
	}
	return nil
}

// checkRuntime fits the constant settings as if the others were left out.
func checkRuntime(p *config.Problems, s *eval.Scope, stage *config.Stage, plugins Describer) {
	w, agent := s.Workflow(), stage.Agent
	text := func(e *config.Expr) string { return eval.Gather(p, s.Text, ifConstant(e)) }
	if agent.Prompt.Constant {
		eval.Gather(p, s.Prompt, agent.Prompt)
	}
	if agent.Profile != nil && !agent.Profile.Constant {
		return
	}
	written, _ := w.SettingsOf(stage, text(agent.Profile)) // A workflow that has been loaded has none of its problems.
	name, at := text(written.Plain["runtime"]), written.Plain["runtime"].Range()
	if name == "" {
		return
	}
	runtime, err := plugins.Runtime(name, w.Plugins)
	if err != nil {
		p.Extend(undescribed(at, "runtime", err))
		return
	}

	runtime.Options = slices.Clone(runtime.Options)
	for i, option := range runtime.Options {
		if e := written.Options[option.Name]; e != nil && !e.Constant {
			runtime.Options[i].Required = false
		}
	}
	varies := func(_ string, e *config.Expr) bool { return !e.Constant }
	maps.DeleteFunc(written.Options, varies)
	maps.DeleteFunc(written.Plain, varies)
	written.Instructions = ifConstant(written.Instructions)
	settings := s.PlainSettings(p, stage, written)
	if settings.Conversation = text(agent.Conversation); settings.Access == "" {
		runtime.Capabilities.Access = []sdk.Access{""}
	}
	runtime.Capabilities.Images = true // Whether any are attached can depend on the input.
	if err := settings.Fit(runtime); config.DiagnosticsOf(err) != nil {
		p.Extend(config.DiagnosticsOf(err))
	} else if err != nil {
		p.Add(at, "The runtime cannot be used", "%s.", config.Capital(err.Error()))
	}
}

func checkProducer(p *config.Problems, s *eval.Scope, stage *config.Stage, plugins Describer) {
	written := stage.Preview
	name := eval.Gather(p, s.Text, ifConstant(written.Producer))
	if name == "" {
		return
	}
	producer, err := plugins.Producer(name, s.Workflow().Plugins)
	if err != nil {
		p.Extend(undescribed(written.Producer.Range(), "producer", err))
		return
	}
	var names []string
	for _, option := range producer.Options {
		names = append(names, option.Name)
		e := written.Options[option.Name]
		if e == nil && option.Required {
			p.Add(stage.At, "Missing option", "The producer %s needs options { %s = ... }. %s",
				name, option.Name, option.Description)
		} else if text := eval.Gather(p, s.OptionText, ifConstant(e)); text != nil {
			t, err := value.ParseType(option.Type)
			if err == nil {
				_, err = eval.FromText(*text).JSON(t)
			}
			if err != nil {
				p.Diagnostics = append(p.Diagnostics, e.Invalid(err))
			}
		}
	}
	for option, e := range written.Options {
		// Null leaves an option out, and an input may be null.
		given := eval.Gather(p, s.OptionText, ifConstant(e)) != nil || !e.FixedAtLaunch() && !e.ReadsEach()
		if given && !slices.Contains(names, option) {
			p.Add(e.Range(), "Unknown option", "The producer %s has no option %q.%s",
				name, option, suggest.Hint(option, names))
		}
	}
}
