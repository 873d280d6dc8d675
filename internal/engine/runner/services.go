package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// neededServices are those of a stage and of its branches.
func neededServices(w *eval.Workflow, s *config.Stage) (services []*config.Service) {
	for _, user := range append([]*config.Stage{s}, s.Branches...) {
		for _, name := range user.With {
			if service := w.Service(name); !slices.Contains(services, service) {
				services = append(services, service)
			}
		}
	}
	return services
}

// withServices has the stage's services ready before its job starts, and ends the job if one of them ends.
func (a attempt) withServices(job stage.Job) stage.Job {
	r := a.runner
	// A branch has the services of its outer stage, and a gate that has its verdict needs none.
	if a.branch != nil || r.unwinding != nil || a.site.Verdict != nil {
		return job
	}
	return func(ctx context.Context) (stage.Result, error) {
		outside := stage.Site{Tools: r.tools, Scope: r.binding.At(r.moment(nil)), Subflow: r.subflow}
		ctx, release, err := r.services.Keep(ctx, outside, neededServices(r.binding.Workflow, a.site.Block))
		if err != nil {
			return stage.Result{}, err
		}
		defer release()
		return job(ctx)
	}
}

// stopServices ends the workflow's services, and fails it if one leaves a process that cannot be ended.
func (r runner) stopServices(failure *error) {
	switch err := r.services.Stop(); {
	case err == nil:
	case errors.Is(*failure, errWaiting):
		*failure = err // which a question would hide
	default:
		*failure = errors.Join(*failure, err)
	}
}
