package fleet

import (
	"iter"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/flow/flow/host/event"
)

// heartbeatTimeout is how long a worker may be silent before its activity is tried again.
// It can be short, because a retry only joins the run that is under way.
const heartbeatTimeout = 10 * time.Second

// A conductor is the Temporal workflow of one run. Temporal replays it for runs in flight,
// so a change to the order of its calls needs [workflow.GetVersion].
type conductor struct {
	submission Submission
	record     Record
	orders     workflow.ReceiveChannel
}

func newRecord(s Submission, queue string, submitted time.Time) Record {
	summary := event.Summary{ID: s.ID, Workflow: s.Workflow, Status: Queued, Labels: s.Labels, Started: submitted}
	return Record{Source: s.Source, Queue: queue, Busy: true, Outcome: Outcome{Summary: summary}}
}

// conduct lasts until the run succeeds, since until then a person can take it on.
func conduct(ctx workflow.Context, s Submission) error {
	info := workflow.GetInfo(ctx)
	record := newRecord(s, info.TaskQueueName, info.WorkflowStartTime)
	c := &conductor{s, record, workflow.GetSignalChannel(ctx, orderSignal)}
	for order := (Order{Verb: Start, Launch: s.Launch}); ; order = c.nextOrder(ctx) {
		c.record.Turn++
		c.record.Order, c.record.Busy = order.ID, true
		if err := c.carryOut(ctx, order); err != nil {
			return err
		}
		c.record.Busy = false
		if err := c.publish(ctx); err != nil || c.record.Summary.Status == event.Succeeded {
			return err
		}
	}
}

func (c *conductor) publish(ctx workflow.Context) error {
	return workflow.UpsertMemo(ctx, map[string]any{recordMemo: c.record})
}

func (c *conductor) nextOrder(ctx workflow.Context) Order {
	for {
		var order Order
		c.orders.Receive(ctx, &order)
		if order.Verb == Stop && c.canStop() || order.Verb != Stop && order.Turn == c.record.Turn {
			return order
		}
	}
}

func (c *conductor) canStop() bool {
	return c.record.Summary.Status == event.Waiting || c.record.Summary.Status == event.Crashed
}

func (c *conductor) carryOut(ctx workflow.Context, order Order) error {
	if c.record.Seq == 0 { // nothing has run, so any worker will do
		if placed, err := c.place(ctx); !placed {
			return err
		}
	}
	if err := c.publish(ctx); err != nil {
		return err
	}
	onWorker := c.onQueue(ctx, workerQueue(c.record.Worker))
	t := task{c.submission, order, c.record.Seq, c.record.Question}
	driving := workflow.ExecuteActivity(onWorker, driveActivity, t)

	var stop *Order
	interrupting, cancel := workflow.WithCancel(onWorker)
	for order := range c.stopsDuring(ctx, driving) {
		stop = &order
		workflow.ExecuteActivity(interrupting, interruptActivity, c.submission.ID, order)
	}
	cancel()

	var outcome Outcome
	if err := driving.Get(ctx, &outcome); err != nil {
		return err
	}
	if outcome.Seq == 0 {
		c.record.Refusal = outcome.Refusal
		c.record.Summary.Status, c.record.Summary.Error = event.Failed, outcome.Summary.Error
	} else {
		c.record.Outcome = outcome
	}
	if stop != nil && order.Verb != Stop && c.canStop() { // it came just as the run began to wait
		return c.carryOut(ctx, *stop)
	}
	return nil
}

// place waits for a worker with a free slot, unless the run is stopped first.
func (c *conductor) place(ctx workflow.Context) (placed bool, err error) {
	c.record.Worker = ""
	if err := c.publish(ctx); err != nil {
		return false, err
	}
	claiming, cancel := workflow.WithCancel(c.onQueue(ctx, c.record.Queue))
	defer cancel()
	claim := workflow.ExecuteActivity(claiming, claimActivity, c.submission.ID)
	for order := range c.stopsDuring(ctx, claim) {
		c.record.Refusal = ""
		c.record.Summary.Status, c.record.Summary.Error = event.Failed, stoppedEarly(order).Error()
		return false, nil
	}
	err = claim.Get(ctx, &c.record.Worker)
	return err == nil, err
}

// stopsDuring yields the orders to stop that come before an activity has ended. Other orders are too late, or too soon.
func (c *conductor) stopsDuring(ctx workflow.Context, activity workflow.Future) iter.Seq[Order] {
	return func(yield func(Order) bool) {
		for goOn := true; goOn; {
			workflow.NewSelector(ctx).
				AddReceive(c.orders, func(orders workflow.ReceiveChannel, _ bool) {
					var order Order
					orders.Receive(ctx, &order)
					goOn = order.Verb != Stop || yield(order)
				}).
				AddFuture(activity, func(workflow.Future) { goOn = false }).
				Select(ctx)
		}
	}
}

// onQueue tries an activity until a worker has seen it through. A run that fails is a result, not an error.
func (*conductor) onQueue(ctx workflow.Context, queue string) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:             queue,
		StartToCloseTimeout:   365 * 24 * time.Hour, // the run's stages have their own timeouts
		HeartbeatTimeout:      heartbeatTimeout,
		RetryPolicy:           &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 5 * time.Second},
		DisableEagerExecution: true, // which would pass over the queue
	})
}
