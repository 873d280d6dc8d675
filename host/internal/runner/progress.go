package runner

import (
	"context"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/stage"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/host/workflow/value"
)

// End returns what expressions see of a run that has ended.
func End(tools *stage.Tools) *workflow.Scope {
	return newRunner(context.Background(), tools).scope(nil)
}

// scope returns what expressions see now, in a stage or, for nil, outside any.
func (r runner) scope(in *workflow.Stage) *workflow.Scope {
	moment := workflow.Moment{Progress: progress{runner: r}, FilesDir: r.Journal.FilesDir(), Stage: in}
	r.Journal.View(func(s *state.State) {
		frame := s.FrameAt(r.subflow)
		moment.RunID, moment.Dir = s.Launch.ID, frame.Dir
		moment.CostUSD, moment.Unpriced = s.Ledger.CostUSD, s.Ledger.Unpriced
		moment.CopyDir = r.Journal.Join(s.Launch.Source.Dir)
		if moment.Status = string(event.Running); frame.Closing != nil {
			moment.Status, moment.Error = string(frame.Closing.End.Status), frame.Closing.End.Error
		}
		if in != nil {
			moment.Visit = s.Stage(state.Path(r.subflow, in.Name)).Visits + 1
		}
	})
	return r.binding.At(moment)
}

// progress reads a run's values from its journal. Expressions see only what is
// stored, so they see the same after a resume.
type progress struct {
	runner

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
	stored := event.Value{JSON: p.binding.Data[name]}
	p.view(func(f *state.Frame) {
		if set, known := f.Data[name]; known {
			stored = set
		}
	})
	return p.read(stored)
}

// latest returns a stage's latest result, and its items if it has a for_each.
func (p progress) latest(stage string) (result map[string]event.Value, items *state.Items) {
	path := state.Path(p.subflow, stage)
	isStage := func(s *workflow.Stage) bool { return s.Name == stage }
	p.Journal.View(func(s *state.State) {
		switch {
		case p.stage == stage:
			result, items = p.ending.Result, s.ItemsSoFar(path)
		case p.stage != "" && slices.ContainsFunc(p.binding.Workflow.Stage(p.stage).Branches, isStage):
			result, items = s.BranchSoFar(path)
		default:
			result, items = s.Stage(path).Result, s.Stage(path).Items
		}
	})
	return result, items
}

func (p progress) Result(stage, field string) (cty.Value, error) {
	result, _ := p.latest(stage)
	if result == nil {
		return cty.NilVal, workflow.ErrNotRun
	}
	return p.read(result[field])
}

func (p progress) Items(stage string) (keys []string, results []workflow.Fields, err error) {
	_, items := p.latest(stage)
	if items == nil {
		return nil, nil, workflow.ErrNotRun
	}
	for _, result := range items.Results {
		results = append(results, func(field string) (cty.Value, error) { return p.read(result[field]) })
	}
	return items.Keys, results, nil
}

func (p progress) Port(service string) (int, error) { return p.services.Port(service) }

func (p progress) Feedback() (string, error) {
	var waiting []state.Feedback
	p.view(func(f *state.Frame) { waiting = f.Feedback })
	var texts []string
	for _, feedback := range waiting {
		text, err := p.Journal.Text(feedback.Text)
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
	content, isJSON, err := p.Journal.Read(stored)
	switch {
	case err != nil:
		return cty.NilVal, err
	case isJSON:
		return value.FromJSON(content)
	}
	return value.Text(string(content)), nil
}
