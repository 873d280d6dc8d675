package host

import (
	"errors"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine"
	"github.com/flow/flow/internal/proc"
)

// A Run is a workflow that is under way in this process.
type Run struct {
	id  string
	run *engine.Run
}

// Interrupt is a cause for [Run.Stop], or for cancelling a run's context, that
// passes a signal on to the running command. Any other cause sends SIGTERM.
type Interrupt = proc.Interrupt

// ID returns the run's id.
func (r *Run) ID() string { return r.id }

// Wait returns once the run and all its processes have ended. A run that failed
// or waits is a summary with that status; an error means that the run's
// folder failed it, so that its end could not be recorded or its result not read back,
// or that a run which waits has left a process that cannot be ended.
func (r *Run) Wait() (event.Summary, error) { return r.run.Wait() }

// Stop interrupts the running stage, which gets a few seconds to end, and fails
// the run with cause, which may be nil. It does not wait.
func (r *Run) Stop(cause error) {
	if cause == nil {
		cause = errors.New("stopped")
	}
	r.run.Interrupt(cause)
}

// Kill is Stop without the seconds of grace.
func (r *Run) Kill() { r.run.Kill() }

// Suspend is for a program that is about to stop itself, as after Ctrl-Z. It stops all the processes that
// any run in this program has started, and their timeouts, and calls meanwhile. When that returns, they go on.
// The runs that are given record the time as paused.
func Suspend(meanwhile func(), runs ...*Run) {
	defer proc.Suspend()()
	for _, r := range runs {
		defer r.run.NoteSuspension()()
	}
	meanwhile()
}
