package workflow

import "github.com/zclconf/go-cty/cty"

// PreviewSettings are what a preview stage asks of its producer.
type PreviewSettings struct {
	Producer   string
	Recipe     string
	Options    map[string]string // as [FromText] takes them
	OptionsDir string
	// Deferred, at launch, names the options whose values follow the run.
	Deferred []string

	stage *Stage
	in    *Workflow
}

func (s *Scope) planPreview(p *problems, stage *Stage) {
	if s.mustKnow(p, stage.Preview.producer) {
		ahead := s.binding.At(Moment{Item: s.Item})
		s.binding.Plan.Previews = append(s.binding.Plan.Previews, ahead.previewSettings(p, stage, ahead.knows))
	}
}

// PreviewSettings returns those of the scope's stage as they are now.
func (s *Scope) PreviewSettings() (PreviewSettings, error) {
	var p problems
	settings := s.previewSettings(&p, s.Stage, func(*Expr) bool { return true })
	return settings, s.binding.Workflow.source.errorOf(p.diags)
}

func (s *Scope) previewSettings(p *problems, stage *Stage, known func(*Expr) bool) PreviewSettings {
	w, written := s.binding.Workflow, stage.Preview
	settings := PreviewSettings{
		Producer: get(p, s.Text, written.producer), Options: map[string]string{}, OptionsDir: w.Dir(), stage: stage, in: w,
	}
	if known(written.Recipe) {
		settings.Recipe = get(p, s.Text, written.Recipe)
	}
	for name, e := range written.options {
		if !known(e) {
			settings.Deferred = append(settings.Deferred, name)
		} else if text := get(p, s.optionText, e); text != nil {
			settings.Options[name] = *text
		}
	}
	return settings
}

// optionText returns nil for null.
func (s *Scope) optionText(e *Expr) (*string, error) {
	return evaluateAs(s, e, func(v cty.Value) (*string, error) {
		text, err := displayText(v)
		return &text, err
	})
}

// Blame returns an [*Error] that points at the stage.
func (s PreviewSettings) Blame(err error) error {
	var p problems
	p.add(s.stage.at, "The producer cannot be used", "%s", capital(err.Error()))
	return s.in.source.errorOf(p.diags)
}
