package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/lang/config"
)

// StopOptions say how a run is stopped from outside its process.
type StopOptions struct {
	Options
	Reason string
	// Now interrupts the running stage too, and waits up to 20 seconds for the run to end.
	Now bool
}

// Stop has a run fail before its next stage, and returns how it then stands. One
// that waits or has crashed fails at once, and its finally stage runs here.
func Stop(ctx context.Context, id string, options StopOptions) (event.Summary, error) {
	r, err := reopen(id, options.Options, event.ToStop)
	if status, ok := errors.AsType[*StatusError](err); ok && status.Held && !status.Attached {
		return requestStop(ctx, id, options)
	} else if err != nil {
		return event.Summary{}, err
	}
	request := &journal.StopRequest{Reason: options.Reason}
	run, err := r.stop(ctx, fmt.Errorf("%w at stage %q", request, cmp.Or(r.was.Stage, config.End)))
	if err != nil {
		return event.Summary{}, err
	}
	return run.Wait()
}

// requestStop leaves a request for the process that has the run. That process records a question before it looks
// for a request, and this one leaves its request before it looks for a question, so one of them sees the other.
func requestStop(ctx context.Context, id string, options StopOptions) (event.Summary, error) {
	history, err := OpenHistory(options.RunsDir)
	if err != nil {
		return event.Summary{}, err
	}
	folder, err := history.folder(id)
	if err != nil {
		return event.Summary{}, err
	}
	request := journal.StopRequest{Reason: options.Reason, Now: options.Now}
	if err := folder.RequestStop(request); err != nil {
		return event.Summary{}, err
	}
	before, err := history.Summary(id)
	if err != nil {
		return before, err
	}
	if before.Status == event.Waiting && !request.Now {
		request.Now = true // a question has no work to finish
		if err := folder.RequestStop(request); err != nil {
			return event.Summary{}, err
		}
	}
	// A pause for a limit or a retry has no work to finish either, and gives way to any request.
	if pause := before.Pause; !request.Now && (pause == nil || pause.Wait.Until.IsZero()) {
		return before, nil
	}
	released := awaitRelease(ctx, folder)
	after, err := history.Summary(id)
	if err == nil && released && after.Status == event.Waiting && after.Updated.Equal(before.Updated) {
		return Stop(ctx, id, options) // the process has left the run waiting, and never saw the request
	}
	return after, err
}

// awaitRelease says whether the run's process has let go of it. That may be suspended, or its finally stage long.
func awaitRelease(ctx context.Context, folder journal.Folder) bool {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	for folder.Locked() {
		if !journal.Poll(ctx) {
			return false
		}
	}
	return true
}

// stop ends a run that has no process. Nothing but a full disk may keep it from
// that, or a run whose secret or copy is gone would wait for ever.
func (r *reopened) stop(ctx context.Context, cause error) (_ *engine.Run, err error) {
	defer r.launcher.AbandonOn(&err)
	cause = errors.Join(cause, r.survivors)
	if bindErr := r.loadWorkflow(KeepCopy); bindErr != nil {
		if r.launcher.Binding == nil || r.launcher.Binding.Workflow.Finally != nil {
			cause = fmt.Errorf("%w\nno finally stage could run; a resume runs it:\n%w", cause, bindErr)
		}
		return r.launcher.GiveUp(ctx, cause)
	}
	// The finally stage may print credentials, which only the plugins can name. Whether they work is beside the point.
	if r.launcher.Binding.Workflow.Finally != nil {
		_ = r.launcher.CheckPlugins(ctx, r.was.Dir)
	}
	if err := r.launcher.LaunchAgain(r.resume, r.data); err != nil {
		return nil, err
	}
	return r.launcher.Stop(ctx, cause), nil
}
