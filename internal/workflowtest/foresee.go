package workflowtest

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// Foresee finds the mistakes in a file of tests without running any, for an editor. They come as a [*config.Error].
func Foresee(files config.FileSystem, path string) error {
	tests, err := readTests(files, path)
	if err != nil {
		return err // A value that could not be worked out would be reported again, as one that does not fit.
	}
	var p config.Problems
	for _, t := range tests {
		p.Extend(t.foreseeInput())
		p.Extend(t.foreseeMocks())
	}
	return tests[0].source.ErrorOf(p.Diagnostics)
}

// foreseeInput blames the test for the inputs that its workflow refuses.
func (t *Test) foreseeInput() hcl.Diagnostics {
	var p config.Problems
	_, err := t.Workflow.CheckInput(t.Input)
	for _, d := range config.DiagnosticsOf(err) {
		p.Add(t.inputAt, d.Summary, "%s", eval.AsInputAttribute(d.Detail))
	}
	return p.Diagnostics
}

// foreseeMocks leaves out the mocks within subflows if an input chooses one of those.
func (t *Test) foreseeMocks() hcl.Diagnostics {
	workflows, mocks := []*eval.Workflow{t.Workflow}, maps.Clone(t.mocks)
	for i := 0; i < len(workflows); i++ {
		for _, stage := range workflows[i].EveryStage() {
			switch inner := workflows[i].Subflows[stage]; {
			case inner != nil && !slices.Contains(workflows, inner):
				workflows = append(workflows, inner)
			case inner == nil && stage.Subflow != nil:
				maps.DeleteFunc(mocks, func(label string, _ []*mock) bool { return strings.Contains(withoutItems(label), ".") })
			}
		}
	}
	return checkMocks(mocks, workflows)
}
