package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/host"
)

// A Client submits runs, reads them and gives them orders, from any machine.
type Client struct{ Temporal client.Client }

// mostBytes bounds what a person sends. Temporal takes 2 MB at once, and a task holds a submission and an order.
const mostBytes = 512 << 10

func checkSize[T Submission | Order](what string, message T) error {
	encoded, err := json.Marshal(message)
	if err == nil && len(encoded) > mostBytes {
		return fmt.Errorf("%s is over the limit of 512 KiB; commit it to the repository, and give its path", what)
	}
	return err
}

func newID() string { return strings.ToLower(rand.Text()[:10]) }

// Submit queues a run that has been through [Prepare].
func (c Client) Submit(ctx context.Context, queue string, s Submission) (Record, error) {
	if err := checkSize("the input", s); err != nil {
		return Record{}, err
	}
	s.ID = newID()
	record := newRecord(s, queue, time.Now())
	options := client.StartWorkflowOptions{ID: s.ID, TaskQueue: queue, Memo: map[string]any{recordMemo: record}}
	_, err := c.Temporal.ExecuteWorkflow(ctx, options, runWorkflow, s)
	return record, err
}

// Give sends an order for a run as it was seen, and returns the order's id.
func (c Client) Give(ctx context.Context, seen Record, order Order) (string, error) {
	order.ID, order.Turn = newID(), seen.Turn
	if err := checkSize("the text", order); err != nil {
		return "", err
	}
	return order.ID, c.Temporal.SignalWorkflow(ctx, seen.Summary.ID, "", orderSignal, order)
}

// Find returns the run with an id, or with a unique start of one, or the newest for "last".
func (c Client) Find(ctx context.Context, name string) (Record, error) {
	record, notFound := c.Get(ctx, name)
	if !errors.Is(notFound, host.ErrNoRun) || name == "" {
		return record, notFound
	}
	all, err := c.executions(ctx)
	var matches []string
	for _, execution := range all {
		if id := execution.GetExecution().GetWorkflowId(); strings.HasPrefix(id, name) || name == "last" && matches == nil {
			matches = append(matches, id)
		}
	}
	switch len(matches) {
	case 0:
		return Record{}, cmp.Or(err, notFound)
	case 1:
		return c.Get(ctx, matches[0])
	}
	return Record{}, fmt.Errorf("%q matches %d runs; give more of the id", name, len(matches))
}

// List returns every run that the namespace still has, newest first.
func (c Client) List(ctx context.Context) ([]Record, error) {
	all, err := c.executions(ctx)
	if err != nil {
		return nil, err
	}
	records := make([]Record, len(all))
	var readers errgroup.Group
	readers.SetLimit(16)
	for i, execution := range all {
		readers.Go(func() (err error) {
			if execution.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
				records[i], err = c.Get(ctx, execution.GetExecution().GetWorkflowId())
			} else {
				records[i], err = recordOf(execution)
			}
			return err
		})
	}
	return records, readers.Wait()
}

func (c Client) executions(ctx context.Context) (all []*workflowpb.WorkflowExecutionInfo, err error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowType = '" + runWorkflow + "'", PageSize: 100}
	for more := true; more; more = len(request.NextPageToken) > 0 {
		page, err := c.Temporal.ListWorkflow(ctx, request)
		if err != nil {
			return nil, err
		}
		all, request.NextPageToken = append(all, page.GetExecutions()...), page.GetNextPageToken()
	}
	slices.SortStableFunc(all, func(a, b *workflowpb.WorkflowExecutionInfo) int {
		return b.GetStartTime().AsTime().Compare(a.GetStartTime().AsTime())
	})
	return all, nil
}
