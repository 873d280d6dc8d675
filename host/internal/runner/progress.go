package runner

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/journal"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/host/workflow/value"
)

// scope returns what expressions see now, in a stage or, for nil, outside any.
func (r runner) scope(in *workflow.Stage) *workflow.Scope {
	moment := workflow.Moment{Progress: progress{journal: r.Journal}, FilesDir: r.Journal.FilesDir(), Stage: in}
	r.Journal.View(func(s *state.State) {
		moment.RunID, moment.Dir, moment.CostUSD = s.Launch.ID, s.Dir, s.Ledger.CostUSD
		moment.CopyDir = r.Journal.Join(s.Launch.Source.Dir)
		if moment.Status = string(event.Running); s.Closing != nil {
			moment.Status, moment.Error = string(s.Closing.End.Status), s.Closing.End.Error
		}
		if in != nil {
			moment.Visit = s.Stage(in.Name).Visits + 1
		}
	})
	return r.Binding.At(moment)
}

// progress reads a run's values from its journal. Expressions see only what is
// stored, so they see the same after a resume.
type progress struct {
	journal *journal.Journal

	// ending is the record that a stage is about to write, which its own expressions already see.
	stage  string
	ending *event.StageEnd
}

func (p progress) Data(name string) (cty.Value, error) {
	if p.ending != nil {
		if stored, set := p.ending.Set[name]; set {
			return p.read(stored)
		}
	}
	var stored event.Value
	p.journal.View(func(s *state.State) { stored = s.Data[name] })
	return p.read(stored)
}

func (p progress) Result(stage, field string) (cty.Value, error) {
	var result map[string]event.Value
	if p.ending != nil && stage == p.stage {
		result = p.ending.Result
	} else {
		p.journal.View(func(s *state.State) { result = s.Stage(stage).Result })
	}
	if result == nil {
		return cty.NilVal, workflow.ErrNotRun
	}
	return p.read(result[field])
}

func (p progress) Feedback() (string, error) {
	var waiting []state.Feedback
	p.journal.View(func(s *state.State) { waiting = s.Feedback })
	var texts []string
	for _, feedback := range waiting {
		text, err := p.journal.Text(feedback.Text)
		if err != nil {
			return "", err
		}
		if text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n\n"), nil
}

func (p progress) read(stored event.Value) (cty.Value, error) {
	content, isJSON, err := p.journal.Read(stored)
	switch {
	case err != nil:
		return cty.NilVal, err
	case isJSON:
		return value.FromJSON(content)
	}
	return value.Text(string(content)), nil
}
