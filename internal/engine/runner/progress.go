package runner

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/value"
)

// EndScope returns what expressions see of a run that has ended.
func (run Run) EndScope() *eval.Scope {
	return run.Binding.At(run.newRunner(context.Background()).moment(nil))
}

// progress reads a run's values from its journal. Expressions see only what is
// stored, so they see the same after a resume.
type progress struct {
	runner runner

	// end is the record that is about to be written for the stage ending, whose own expressions see it already.
	end    *event.StageEnd
	ending *config.Stage
}

// datum returns the value of data, and its version.
func (p progress) datum(name string) (event.Value, string) {
	stored, changes := p.runner.datum(name)
	if p.end != nil {
		if set, isSet := p.end.Set[name]; isSet {
			return set, set.File
		} else if added, isAdded := p.end.Append[name]; isAdded {
			return event.Value{Parts: []event.Value{stored, added}}, ""
		}
	}
	if stored.Parts != nil {
		return stored, strconv.Itoa(changes)
	}
	return stored, stored.File // A file is named by its content.
}

func (p progress) Data(name string) (cty.Value, error) {
	stored, _ := p.datum(name)
	return p.read(stored)
}

func (p progress) DataVersion(name string) string {
	_, version := p.datum(name)
	return version
}

func (p progress) ResultVersion(stage, field string) string {
	if field != "" {
		result, _ := p.latest(stage)
		return result[field].File
	}
	known := p.runner.stage(state.Path(p.runner.subflow, stage))
	if known.Items == nil || p.isEnding(stage) || p.isEndingBranch(stage) {
		return ""
	}
	return strconv.Itoa(known.Visits)
}

func (p progress) isEnding(stage string) bool { return p.ending != nil && p.ending.Name == stage }

func (p progress) isEndingBranch(stage string) bool {
	return p.ending != nil && slices.ContainsFunc(p.ending.Branches, func(s *config.Stage) bool { return s.Name == stage })
}

// latest returns a stage's latest result, and its items if it has a for_each.
func (p progress) latest(name string) (map[string]event.Value, *state.Items) {
	path := state.Path(p.runner.subflow, name)
	switch {
	case p.isEnding(name):
		return p.end.Result, p.runner.itemsSoFar(path)
	case p.isEndingBranch(name):
		return p.runner.branchSoFar(path)
	}
	known := p.runner.stage(path)
	return known.Result, known.Items
}

func (p progress) Result(stage, field string) (cty.Value, error) {
	result, _ := p.latest(stage)
	if result == nil {
		return cty.NilVal, eval.ErrNotRun
	}
	return p.read(result[field])
}

func (p progress) Items(stage string) (keys []string, results []eval.Fields, err error) {
	_, items := p.latest(stage)
	if items == nil {
		return nil, nil, eval.ErrNotRun
	}
	for _, result := range items.Results {
		results = append(results, func(field string) (cty.Value, error) { return p.read(result[field]) })
	}
	return items.Keys, results, nil
}

func (p progress) Port(service string) (int, error) { return p.runner.services.Port(service) }

func (p progress) Changes(dir string) (cty.Value, error) {
	recorder := p.runner.tools.Checkpoints
	if recorder == nil { // the workflow reads all of run at once, and has no use for checkpoints
		return cty.NullVal(cty.DynamicPseudoType), nil
	}
	changes, err := recorder.RunChanges(dir)
	if err != nil {
		return cty.NilVal, err
	}
	return value.FromJSON(p.runner.tools.Secrets.JSON(changes))
}

func (p progress) Feedback() (string, error) {
	var texts []string
	for _, feedback := range p.runner.waitingFeedback() {
		text, err := p.runner.journal.Text(feedback.Text)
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
	content, isJSON, err := p.runner.journal.Read(stored)
	switch {
	case err != nil:
		return cty.NilVal, err
	case isJSON:
		return value.FromJSON(content)
	}
	return value.Text(string(content)), nil
}
