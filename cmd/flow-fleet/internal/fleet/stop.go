package fleet

import (
	"context"
	"errors"
	"fmt"

	"github.com/flow/flow/host"
)

var errStopped = errors.New("stopped")

func stoppedEarly(order Order) error {
	if order.Text == "" {
		return fmt.Errorf("%w while it was queued", errStopped)
	}
	return fmt.Errorf("%w (%s) while it was queued", errStopped, order.Text)
}

// stop ends a run, and the earlier job for it if this process has one. It is a task in place
// of that job's, so that a worker which is started again stops the run, and does not resume it.
func (w *Worker) stop(t task, earlier *job) error {
	options := host.StopOptions{Options: w.options(), Reason: t.Order.Text, Now: t.Order.Now}
	for {
		stood, err := host.Stop(context.Background(), t.Submission.ID, options)
		hasRequest := err == nil && stood.Status.Live()
		if earlier != nil {
			if !hasRequest { // it is waiting for a slot, or cloning
				earlier.cancel(stoppedEarly(t.Order))
			}
			<-earlier.done
			earlier = nil
			continue // it may have come to rest at a question
		}
		_, hasEnded := errors.AsType[*host.StatusError](err)
		switch {
		case hasRequest:
			w.awaitRest(context.Background(), t.Submission.ID)
		case hasEnded:
			return nil
		case errors.Is(err, host.ErrNoRun):
			return stoppedEarly(t.Order)
		default:
			return err
		}
	}
}
