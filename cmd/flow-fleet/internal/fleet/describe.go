package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

// Get says how a run stands. It asks only the server, so it needs no worker.
func (c Client) Get(ctx context.Context, id string) (Record, error) {
	var described *workflowservice.DescribeWorkflowExecutionResponse
	description, err := c.Temporal.DescribeWorkflow(ctx, id, "")
	if err == nil {
		described = description.RawResponse
	}
	execution := described.GetWorkflowExecutionInfo()
	if _, missing := errors.AsType[*serviceerror.NotFound](err); missing || id == "" ||
		err == nil && execution.GetType().GetName() != runWorkflow {
		return Record{}, fmt.Errorf("%w %q on the fleet; see flow-fleet list", host.ErrNoRun, id)
	} else if err != nil {
		return Record{}, err
	}
	record, err := recordOf(execution)
	switch {
	case err != nil || record.Closed:
	case record.Busy || described.GetPendingWorkflowTask() != nil: // which is an order that no worker has read yet
		record.follow(described.GetPendingActivities())
		if record.Summary.Status == Queued && c.silent(ctx, record.Queue, enums.TASK_QUEUE_TYPE_WORKFLOW) {
			record.Note = fmt.Sprintf("No worker is serving the queue %q.", record.Queue)
		}
	case record.Worker != "" && c.silent(ctx, workerQueue(record.Worker), enums.TASK_QUEUE_TYPE_ACTIVITY):
		record.Note = "Its worker is offline, and no other can continue the run. " +
			"Commands for it wait until that worker is back."
	}
	return record, err
}

func recordOf(execution *workflowpb.WorkflowExecutionInfo) (r Record, err error) {
	payload := execution.GetMemo().GetFields()[recordMemo]
	if err := converter.GetDefaultDataConverter().FromPayload(payload, &r); err != nil {
		return r, fmt.Errorf("cannot read run %s: %w", execution.GetExecution().GetWorkflowId(), err)
	}
	r.Summary.Started = execution.GetStartTime().AsTime()
	if status := execution.GetStatus(); status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		r.Close("its Temporal workflow is " + strings.ToLower(status.String()))
	}
	return r, nil
}

// follow brings a busy run up to date from its activity's heartbeats.
func (r *Record) follow(pending []*workflowpb.PendingActivityInfo) {
	r.Summary.Status, r.Summary.Error, r.Summary.Question, r.Refusal = Queued, "", nil, ""
	r.Summary.Failure = nil
	for _, activity := range pending {
		if activity.GetActivityType().GetName() != driveActivity {
			continue
		}
		var progress event.Summary
		err := converter.GetDefaultDataConverter().FromPayloads(activity.GetHeartbeatDetails(), &progress)
		if err == nil && progress.Status.Live() {
			progress.Started = r.Summary.Started
			r.Summary = progress
		}
		heard := cmp.Or(activity.GetLastHeartbeatTime(), activity.GetScheduledTime()).AsTime()
		if activity.GetState() == enums.PENDING_ACTIVITY_STATE_SCHEDULED &&
			(activity.GetAttempt() > 1 || time.Since(heard) > heartbeatTimeout) {
			r.Summary.Status, r.Summary.Pause = Away, nil
			r.Note = fmt.Sprintf("Its worker has been silent since %s. The run continues when that worker is back, "+
				"and cannot move to another.",
				heard.Local().Format(time.DateTime))
		}
	}
}

// silent says whether nobody is polling a queue. One poll lasts a minute.
func (c Client) silent(ctx context.Context, name string, kind enums.TaskQueueType) bool {
	queue, err := c.Temporal.DescribeTaskQueue(ctx, name, kind)
	for _, poller := range queue.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < 90*time.Second {
			return false
		}
	}
	return err == nil
}
