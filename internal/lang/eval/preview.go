package eval

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/config"
)

// PreviewSettings are what a preview stage asks of its producer.
type PreviewSettings struct {
	Producer   string
	Recipe     string
	Options    map[string]string // They are as [FromText] takes them.
	OptionsDir string
	// Deferred, at launch, names the options whose values follow the run.
	Deferred []string

	stage *config.Stage
	in    *Workflow
}

func (s *Scope) planPreview(p *config.Problems, stage *config.Stage) {
	if s.mustKnow(p, stage.Preview.Producer) {
		ahead := s.binding.At(Moment{Item: s.Item})
		s.binding.Plan.Previews = append(s.binding.Plan.Previews, ahead.preview(p, stage, ahead.Knows))
	}
}

// PreviewSettings returns those of the scope's stage as they are now.
func (s *Scope) PreviewSettings() (PreviewSettings, error) {
	var p config.Problems
	settings := s.preview(&p, s.Stage, func(*config.Expr) bool { return true })
	return settings, s.binding.Workflow.Source.ErrorOf(p.Diagnostics)
}

func (s *Scope) preview(p *config.Problems, stage *config.Stage, known func(*config.Expr) bool) PreviewSettings {
	w, written := s.binding.Workflow, stage.Preview
	settings := PreviewSettings{
		Producer: Gather(p, s.Text, written.Producer), Options: map[string]string{}, OptionsDir: w.Dir(), stage: stage, in: w,
	}
	if known(written.Recipe) {
		settings.Recipe = Gather(p, s.Text, written.Recipe)
	}
	for name, e := range written.Options {
		if !known(e) {
			settings.Deferred = append(settings.Deferred, name)
		} else if text := Gather(p, s.OptionText, e); text != nil {
			settings.Options[name] = *text
		}
	}
	return settings
}

// OptionText evaluates a producer's option as [FromText] takes it. It returns nil for null.
func (s *Scope) OptionText(e *config.Expr) (*string, error) {
	return evaluateAs(s, e, func(v cty.Value) (*string, error) {
		text, err := displayText(v)
		return &text, err
	})
}

// Blame returns a [*config.Error] that points at the stage.
func (s PreviewSettings) Blame(err error) error {
	var p config.Problems
	p.Add(s.stage.At, "The producer cannot be used", "%s", config.Capital(err.Error()))
	return s.in.Source.ErrorOf(p.Diagnostics)
}

// PreviewsServer is the name of the MCP server through which an agent gets the tool of its setting previews.
const PreviewsServer = "flow_previews"

func (s *Scope) bindPreviews(p *config.Problems, written *config.AgentSettings) []string {
	var producers []string
	for _, name := range Gather(p, s.Texts, written.Plain["previews"]) {
		if strings.TrimSpace(name) == "" {
			p.Add(written.Plain["previews"].Range(), "Invalid producer", `Name each producer, as in ["blender", "web"].`)
		} else if !slices.Contains(producers, name) {
			producers = append(producers, name)
		}
	}
	if server, taken := written.MCP[PreviewsServer]; taken && len(producers) > 0 {
		p.Add(server.At, "Invalid MCP server", "The setting previews uses the name %q. Choose another.", PreviewsServer)
	}
	return producers
}

// planLooks has an agent's producers checked before the run, like those of a preview stage.
func (s *Scope) planLooks(agent *Settings) {
	plan, w := s.binding.Plan, s.binding.Workflow
	for _, name := range agent.Previews {
		if !slices.ContainsFunc(plan.Previews, func(known PreviewSettings) bool { return known.Producer == name }) {
			plan.Previews = append(plan.Previews,
				PreviewSettings{Producer: name, OptionsDir: w.Dir(), stage: agent.Stage, in: w})
		}
	}
}
