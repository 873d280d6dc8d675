package workflowtest

import (
	"encoding/json"
	"fmt"
	"sync"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/graph"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// mocks answers the runner with a test's mocks, and notes which stages and edges the run takes.
type mocks struct {
	test     *Test
	coverage *Coverage

	mu     sync.Mutex
	visits map[string]int // by path
	faults []error        // of the test, which no assert can excuse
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
	m.coverage.take(in, stage.Name)
	if end == nil || end.Edge == nil {
		return
	}
	m.coverage.take(in, graph.EdgeName(stage.Name, end.Outcome, end.Edge.Exhausted))
}
