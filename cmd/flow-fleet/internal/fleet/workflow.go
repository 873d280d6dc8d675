package fleet

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/flow/flow/host/event"
)

// heartbeatTimeout is how long a worker may be silent before its activity is tried again.
// It can be short, because a retry only joins the run that is under way.
const heartbeatTimeout = 20 * time.Second

// A conductor is the Temporal workflow of one run. Temporal replays it for runs in flight,
// so a change to the order of its calls needs [workflow.GetVersion].
type conductor struct {
	submission Submission
	record     Record
	orders     workflow.ReceiveChannel
	tasks      int
}

func newRecord(s Submission, queue string, submitted time.Time) Record {
	summary := event.Summary{ID: s.ID, Workflow: s.Workflow, Status: Queued, Labels: s.Labels, Started: submitted}
	return Record{Source: s.Source, Queue: queue, Busy: true, Outcome: Outcome{Summary: summary}}
}

// conduct lasts until the run succeeds, since until then a person can take it on.
func conduct(ctx workflow.Context, s Submission) error {
	info := workflow.GetInfo(ctx)
	record := newRecord(s, info.TaskQueueName, info.WorkflowStartTime)
	c := &conductor{submission: s, record: record, orders: workflow.GetSignalChannel(ctx, orderSignal)}
	if err := workflow.SetQueryHandler(ctx, taskQuery, func() (int, error) { return c.tasks, nil }); err != nil {
		return err
	}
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
	outcome, err := c.drive(ctx, order)
	if outcome.Seq == 0 {
		c.record.Refusal = outcome.Refusal
		c.record.Summary.Status, c.record.Summary.Error = event.Failed, outcome.Summary.Error
	} else {
		c.record.Outcome = outcome
	}
	return err
}

// drive has the run's worker carry out an order, or else a stop that comes meanwhile.
func (c *conductor) drive(ctx workflow.Context, order Order) (outcome Outcome, err error) {
	driving, cancel := workflow.WithCancel(c.onQueue(ctx, workerQueue(c.record.Worker)))
	c.tasks++
	activity := workflow.ExecuteActivity(driving, driveActivity, task{
		Submission: c.submission, Order: order, Number: c.tasks, Seq: c.record.Seq, Question: c.record.Question,
	})
	if stop := c.stopDuring(ctx, activity); stop != nil {
		cancel()
		stop.Now = stop.Now || order.Now
		return c.drive(ctx, *stop)
	}
	err = activity.Get(ctx, &outcome)
	return outcome, err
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
	if stop := c.stopDuring(ctx, claim); stop != nil {
		c.record.Refusal = ""
		c.record.Summary.Status, c.record.Summary.Error = event.Failed, stoppedEarly(*stop).Error()
		return false, nil
	}
	err = claim.Get(ctx, &c.record.Worker)
	return err == nil, err
}

// stopDuring waits for an activity to end, or for an order to stop. Any other order has come at the wrong time.
func (c *conductor) stopDuring(ctx workflow.Context, activity workflow.Future) (stop *Order) {
	for stop == nil && !activity.IsReady() {
		workflow.NewSelector(ctx).
			AddFuture(activity, func(workflow.Future) {}).
			AddReceive(c.orders, func(orders workflow.ReceiveChannel, _ bool) {
				var order Order
				if orders.Receive(ctx, &order); order.Verb == Stop {
					stop = &order
				}
			}).
			Select(ctx)
	}
	return stop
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
