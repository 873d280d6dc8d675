package runner

import (
	"context"
	"errors"

	"github.com/flow/flow/host/internal/agent"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

// cutShort says whether a failure is due to the end of ctx, which is that of the run or of a stage
// around this one. A flow that was suspended can hear of a stage's own failure after that stage's
// deadline. Work that had not ended by the deadline fails with a timeout, so any other failure stands.
func (v *visit) cutShort(ctx context.Context, failure error) bool {
	if !proc.Expired(ctx) {
		return ctx.Err() != nil
	}
	if agent.FailureKind(failure) == sdk.Timeout || errors.Is(failure, context.Cause(ctx)) {
		return true
	}
	// A subflow's finally stage runs past the deadline, and leaves only the text of what went before.
	_, named := errors.AsType[*stageError](failure)
	return v.Stage.Kind == workflow.SubflowStage && !named
}
