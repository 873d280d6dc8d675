package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/flow/flow/host/internal/stage"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/workflow"
)

// neededServices are those of a stage and of its branches.
func neededServices(w *workflow.Workflow, s *workflow.Stage) (services []*workflow.Service) {
	for _, user := range append([]*workflow.Stage{s}, s.Branches...) {
		for _, name := range user.With {
			if service := w.Service(name); !slices.Contains(services, service) {
				services = append(services, service)
			}
		}
	}
	return services
}

// serve has the stage's services ready, and returns a context that ends if one of them does.
func (v *visit) serve(ctx context.Context) (context.Context, context.CancelFunc, error) {
	works := !v.start.Branch && v.runner.unwinding == nil // a branch has the services of its outer stage
	v.Journal.View(func(s *state.State) { works = works && s.Stage(v.Path).Visit.Verdict == nil })
	if !works {
		return ctx, func() {}, nil
	}
	outside := &stage.Visit{Tools: v.Tools, Scope: v.runner.scope(nil), Subflow: v.Subflow}
	return v.runner.services.Keep(ctx, outside, neededServices(v.runner.binding.Workflow, v.Stage))
}

// stopServices ends the workflow's services, and fails it if one leaves a process that cannot be ended.
func (r runner) stopServices(failure *error) {
	switch err := r.services.Stop(); {
	case err == nil:
	case errors.Is(*failure, stage.ErrWaiting):
		*failure = err // which a question would hide
	default:
		*failure = errors.Join(*failure, err)
	}
}
