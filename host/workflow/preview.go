package workflow

import "github.com/zclconf/go-cty/cty"

// PreviewSettings are what a preview stage asks of its producer.
type PreviewSettings struct {
	Producer string
	Recipe   string
	Options  map[string]string // as [FromText] takes them
	// Deferred, at launch, names the options whose values follow the run.
	Deferred []string
}

func (b *Binding) bindPreview(p *problems, written *Preview) PreviewSettings {
	ahead := b.At(Moment{})
	settings := PreviewSettings{Producer: get(p, b.launch.Text, written.producer), Options: map[string]string{}}
	if written.Recipe.fixedAtLaunch() {
		settings.Recipe = get(p, ahead.Text, written.Recipe)
	}
	for name, e := range written.options {
		if !e.fixedAtLaunch() {
			settings.Deferred = append(settings.Deferred, name)
		} else if text := get(p, ahead.optionText, e); text != nil {
			settings.Options[name] = *text
		}
	}
	return settings
}

// PreviewSettings returns those of the scope's stage as they are now.
func (s *Scope) PreviewSettings() (PreviewSettings, error) {
	p, written := &problems{}, s.Stage.Preview
	settings := PreviewSettings{
		Producer: s.binding.Previews[s.Stage.Name].Producer,
		Recipe:   get(p, s.Text, written.Recipe),
		Options:  map[string]string{},
	}
	for name, e := range written.options {
		if text := get(p, s.optionText, e); text != nil {
			settings.Options[name] = *text
		}
	}
	return settings, s.binding.Workflow.source.errorOf(p.diags)
}

// optionText returns nil for null.
func (s *Scope) optionText(e *Expr) (*string, error) {
	return evaluateAs(s, e, func(v cty.Value) (*string, error) {
		text, err := displayText(v)
		return &text, err
	})
}

// Blame returns an [*Error] that points at a stage.
func (w *Workflow) Blame(stage *Stage, summary string, err error) error {
	var p problems
	p.add(stage.at, summary, "%s", capital(err.Error()))
	return w.source.errorOf(p.diags)
}
