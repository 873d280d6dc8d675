package workflowtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/duration"
	"github.com/flow/flow/internal/graph"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/internal/lang/value"
)

// A mock is one visit's result, as a test writes it.
type mock struct {
	at      hcl.Range
	fields  map[string]json.RawMessage
	written hclsyntax.Attributes
}

// withoutItems turns tasks[1].tests into tasks.tests.
func withoutItems(path string) string {
	return regexp.MustCompile(`\[(\d+|"(\\.|[^"\\])*")\]`).ReplaceAllString(path, "")
}

// MockLabel returns the label of the mocks that answer for a path, or "". One without items answers for them all.
func (t *Test) MockLabel(path string) string {
	for _, label := range []string{path, withoutItems(path)} {
		if t.mocks[label] != nil {
			return label
		}
	}
	return ""
}

// Mock returns the fields of a stage's result for one of its visits, counted from zero.
func (t *Test) Mock(label string, visit int, stage *config.Stage) (map[string]json.RawMessage, error) {
	mocks := t.mocks[label]
	fields, diags := mocks[min(visit, len(mocks)-1)].fit(stage)
	return fields, t.source.ErrorOf(diags)
}

// CheckMocks holds each mock to the stage that it names, whether or not the run comes to that.
func (t *Test) CheckMocks(b *eval.Binding) error {
	return t.source.ErrorOf(checkMocks(t.mocks, b.Workflows()))
}

// checkMocks takes the tested workflow, and then its subflows.
func checkMocks(byLabel map[string][]*mock, workflows []*eval.Workflow) hcl.Diagnostics {
	var p config.Problems
	for label, mocks := range byLabel {
		stages, hint := stagesAt(workflows, withoutItems(label))
		if len(stages) == 0 {
			p.Add(mocks[0].at, "Unknown stage", "There is no stage at %q.%s", label, hint)
		}
		for _, m := range mocks {
			var diags hcl.Diagnostics
			for _, stage := range stages {
				if _, diags = m.fit(stage); !diags.HasErrors() {
					break
				}
			}
			p.Extend(diags)
		}
	}
	return p.Diagnostics
}

// stagesAt returns those that a path may come to name, since inputs can choose a subflow's source.
func stagesAt(all []*eval.Workflow, path string) (stages []*config.Stage, hint string) {
	in := all[:1]
	for name := range strings.SplitSeq(path, ".") {
		var known []string
		stages = nil
		for _, w := range in {
			if known = append(known, w.Names("stage")...); w.Stage(name) != nil {
				stages = append(stages, w.Stage(name))
			}
		}
		hint, in = suggest.Hint(name, known), nil
		if slices.ContainsFunc(stages, func(s *config.Stage) bool { return s.Subflow != nil }) {
			in = all[1:]
		}
	}
	return stages, hint
}

// failureFields are those by which an agent's mock fails as a call does.
var failureFields = []value.Field{{
	Name: "failure", Description: "The agent's call fails in this way, and flow responds as it would in a real run.",
	Type: value.Type{Kind: value.Enum, Values: []string{
		"auth", "rate_limit", "passing", "stalled", "refused", "context", "other",
	}},
}, {
	Name: "resets_in", Type: value.TextType, Description: `The rate limit ends after this time, such as "2h".`,
}}

// MockType has the fields that a mock of a stage can give.
func MockType(stage *config.Stage) value.Type {
	t := stage.ResultType()
	t.Fields = slices.DeleteFunc(t.Fields, func(field value.Field) bool { return field.Name == "ok" })
	if stage.Agent != nil {
		t.Fields = append(t.Fields, failureFields...)
	}
	return t
}

func (m *mock) fit(stage *config.Stage) (map[string]json.RawMessage, hcl.Diagnostics) {
	var p config.Problems
	if stage.Kind == config.ParallelStage {
		p.Add(m.at, "Not a stage to mock", "%q only holds other stages. Mock those.", stage.Name)
	}
	t, fitted := MockType(stage), map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(m.fields)) {
		at := m.written[name].Range()
		field, known := t.Field(name)
		if name == "ok" {
			p.Add(at, "Misplaced attribute", "A mock is ok unless it has error, or an exit_code that is not 0.")
			continue
		} else if !known {
			p.Add(at, "Unknown field", "The result of %q has no field %q.%s", stage.Name, name,
				suggest.Hint(name, t.FieldNames()))
			continue
		}
		v, err := field.Type.FromJSON(m.fields[name], value.AsOutput)
		if err == nil {
			fitted[name], err = value.ToJSON(v)
		}
		if text, _ := value.AsText(v); name == "resets_in" && err == nil {
			if _, err := duration.Parse(text); err != nil {
				p.Add(at, "Invalid mock", `resets_in is a duration, such as "2h".`)
			}
		} else if err != nil {
			p.Add(at, "Invalid mock", "The %s of %q: %s. A valid form is %s.", name, stage.Name, err,
				field.Type.Example())
		}
	}
	if agent := stage.Agent; agent != nil && agent.Output != nil &&
		m.fields["output"] == nil && m.fields["error"] == nil && m.fields["failure"] == nil {
		p.Add(m.at, "Missing attribute", "This mock needs error, or an output such as %s.", agent.Output.Example())
	}
	return fitted, p.Diagnostics
}

// mocks answers the runner with a test's mocks, and notes which stages and edges the run takes.
type mocks struct {
	test     *Test
	coverage *Coverage

	mu     sync.Mutex
	visits map[string]int // They are counted by the stage's path.
	faults []error        // These are faults of the test, which no assert can excuse.
}

func (m *mocks) Mock(path string, stage *config.Stage) (fields map[string]json.RawMessage, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if label := m.test.MockLabel(path); label != "" {
		fields, err = m.test.Mock(label, m.visits[path], stage)
		m.visits[path]++
	} else if stage.Agent != nil || stage.Preview != nil || stage.Gate != nil && stage.Gate.Ask != nil {
		err = fmt.Errorf("the %s %s has no mock; add mock %q { ... } to the test", stage.Kind, path, path)
	}
	if err != nil {
		m.faults = append(m.faults, err)
	}
	return fields, err
}

func (m *mocks) Cover(in *eval.Workflow, stage *config.Stage, end *event.StageEnd) {
	if end != nil && end.Skipped {
		m.coverage.take(in, graph.EdgeName(stage.Name, config.Skipped, false))
		return
	}
	m.coverage.take(in, stage.Name)
	if end == nil || end.Edge == nil {
		return
	}
	m.coverage.take(in, graph.EdgeName(stage.Name, end.Outcome, end.Edge.Exhausted))
}
