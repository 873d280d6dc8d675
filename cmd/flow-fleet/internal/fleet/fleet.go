// Package fleet runs flow's workflows on many machines. Temporal has the queue, and one
// workflow for each run, which only says who is to do what next. The work is the
// ordinary engine's, on the one worker that holds the run's folder, and its journal is the truth.
package fleet

import (
	"encoding/json"

	"github.com/flow/flow/host/event"
)

// The names that Temporal stores. Runs in flight depend on them, and on the fields of the types here.
const (
	runWorkflow   = "flow-run"
	claimActivity = "claim"
	driveActivity = "drive"
	orderSignal   = "order"
	taskQuery     = "task"
	recordMemo    = "flow"
)

// The statuses that only a run on a fleet has.
const (
	Queued event.Status = "queued" // for a worker, or for a slot on its own
	Away   event.Status = "away"   // its worker should be at work on it, and has fallen silent
)

// A Source is a workflow's file at one commit.
type Source struct {
	Repo, Commit, File string
	Ref                string // as it was given; empty for the default branch
}

// A Submission is all that a run starts from.
type Submission struct {
	Source
	ID       string
	Workflow string // its name
	Input    map[string]json.RawMessage
	Launch
}

// Launch is what a person can give whenever they set a run going.
type Launch struct {
	MaxCostUSD *float64
	MaxTokens  *int64 `json:",omitempty"`
	Labels     map[string]string
}

// A Verb says what an [Order] asks for.
type Verb string

// The verbs.
const (
	Start   Verb = "start"
	Approve Verb = "approve"
	Reject  Verb = "reject"
	Resume  Verb = "resume"
	Stop    Verb = "stop"
)

// An Order is a person's command for a run.
type Order struct {
	Verb Verb
	ID   string
	Turn int // as the person saw the run. An order from an earlier turn is dropped, unless it is to stop
	Launch
	Text string // feedback, or the reason to stop
	Now  bool   // stop the running stage too
}

// A Record is how a run stands, as Temporal holds it in the workflow's memo. It can be read with no worker.
type Record struct {
	Source
	Queue, Worker string
	Turn          int    // how many orders it has taken
	Order         string // the id of the last
	Busy          bool   // with that order
	Outcome

	// A client adds these.
	Note   string `json:"-"` // what it makes of a silent worker
	Closed bool   `json:"-"` // the workflow is over, and takes no order
}

// Close marks a run whose workflow is over. Unless it has succeeded, that was not the fleet's doing.
func (r *Record) Close(why string) {
	if r.Closed, r.Busy = true, false; r.Summary.Status != event.Succeeded {
		r.Summary.Status, r.Summary.Question, r.Summary.Error = event.Failed, nil, "the fleet has lost track of it: "+why
	}
}

// An Outcome is what a worker last said of a run.
type Outcome struct {
	Summary  event.Summary
	Seq      int64  // of the journal's last event; 0 if there is no journal
	Question int64  // the event of the open question, or 0
	Refusal  string // why the order was not carried out
}

// A task is an order on its way to the worker. It says where the journal stood,
// by which a retry knows that the order has been carried out already.
type task struct {
	Submission    Submission
	Order         Order
	Number        int // among the run's tasks
	Seq, Question int64

	retried bool
}

// workerQueue is the queue that only one worker polls.
func workerQueue(worker string) string { return "flow-worker-" + worker }
