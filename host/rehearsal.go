package host

import (
	"encoding/json"
	"fmt"
	"sync"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/graph"
	"github.com/flow/flow/host/workflow"
)

// A rehearsal answers for a test's mocks, and notes what the run takes.
type rehearsal struct {
	test     *workflow.Test
	coverage *Coverage

	mu     sync.Mutex
	visits map[string]int // by path
	faults []error        // of the test, which no assert can excuse
}

func (r *rehearsal) Mock(path string, stage *workflow.Stage) (fields map[string]json.RawMessage, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if label := r.test.MockLabel(path); label != "" {
		fields, err = r.test.Mock(label, r.visits[path], stage)
		r.visits[path]++
	} else if stage.Agent != nil || stage.Preview != nil || stage.Gate != nil && stage.Gate.Ask != nil {
		err = fmt.Errorf("the %s %s has no mock; add mock %q { ... } to the test", stage.Kind, path, path)
	}
	if err != nil {
		r.faults = append(r.faults, err)
	}
	return fields, err
}

func (r *rehearsal) Took(in *workflow.Workflow, stage *workflow.Stage, end *event.StageEnd) {
	r.coverage.take(in, stage.Name)
	if end == nil || end.Edge == nil {
		return
	}
	r.coverage.take(in, graph.EdgeName(stage.Name, end.Outcome, end.Edge.Exhausted))
}
