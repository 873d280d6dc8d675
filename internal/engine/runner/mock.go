package runner

import (
	"context"
	"encoding/json"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// A Test is the workflow test that a run is part of. Its methods are called concurrently.
type Test interface {
	// Mock returns the fields of a stage's result, or nil if the stage is really to run. An error ends the run.
	Mock(path string, stage *config.Stage) (map[string]json.RawMessage, error)
	// Cover hears of each attempt that is over. Its end is nil if it failed.
	Cover(in *eval.Workflow, stage *config.Stage, end *event.StageEnd)
}

// withMock takes a test's mock in place of the job, if the test has one for the stage.
func (a attempt) withMock(job stage.Job) stage.Job {
	if a.runner.test == nil || a.hasItems() {
		return job
	}
	return func(ctx context.Context) (stage.Result, error) {
		switch fields, err := a.runner.test.Mock(a.site.Path, a.site.Block); {
		case err != nil:
			return stage.Result{}, halt{err}
		case fields != nil && a.site.Block.Wait != nil:
			return a.wait(ctx, func(context.Context, stage.Site) (stage.Result, error) { return stage.Mock(a.site, fields) })
		case fields != nil:
			return stage.Mock(a.site, fields)
		}
		return job(ctx)
	}
}

func (a attempt) tellTest(end *event.StageEnd) {
	if a.runner.test != nil {
		a.runner.test.Cover(a.runner.binding.Workflow, a.site.Block, end)
	}
}
