package runner

import (
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/lang/config"
)

// decide returns the value of the stage's when, or nil if there is nothing to decide. Work that has begun
// can change what the condition reads, so a later attempt at the same visit goes on without asking again.
func (a attempt) decide() (*bool, error) {
	when, path := a.site.Block.When, a.site.Path
	if when == nil || a.site.Scope.Item != nil || a.runner.stage(path).Work.Admitted || a.runner.hasOpenSubflow(path) {
		return nil, nil
	}
	runs, err := a.site.Scope.Bool(when)
	if err != nil {
		return nil, err
	}
	return &runs, nil
}

// skip ends the visit without work or a result, and so without set, move_to or an edge.
func (a attempt) skip() error {
	end := &event.StageEnd{
		Kind: string(a.site.Block.Kind), Outcome: config.Skipped, Skipped: true, Treatment: event.WentOn,
		Result: map[string]event.Value{},
	}
	if a.branch == nil {
		end.Next = a.site.Block.Next
	}
	a.tellTest(end)
	return a.runner.journal.Record(a.site.Path, end)
}
