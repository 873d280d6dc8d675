package proc

import (
	"context"
	"errors"
	"time"
)

// flow can be suspended while its programs go on, so its own clock cannot tell whether work ended
// before a deadline. Whoever is with the work, a keeper or a plugin, is given [TimeLeft], enforces
// it, and says whether the work ended in time. [CutShort] goes by that word.

// TimeLeft returns the time until the deadline of ctx. It is zero only if there is none.
func TimeLeft(ctx context.Context) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok {
		return 0
	}
	return max(1, time.Until(deadline))
}

// CutShort returns the cause of ctx if that voids the work which has just been heard of.
// A deadline does not void work that ended in time, however late flow hears of it.
func CutShort(ctx context.Context, inTime bool) error {
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		<-ctx.Done() // its timer may have yet to run, if flow has only just woken
	}
	if inTime && Expired(ctx) {
		return nil
	}
	return context.Cause(ctx)
}

// Expired says whether it was a deadline that ended ctx.
func Expired(ctx context.Context) bool { return errors.Is(ctx.Err(), context.DeadlineExceeded) }

// WithPatience ends a context with cause after flow has been awake for about this long. It
// is for a wait that nobody else can time, in which a reply may arrive while flow is suspended.
func WithPatience(ctx context.Context, patience time.Duration, cause error) (context.Context, context.CancelFunc) {
	const steps = 20 // a suspension uses up one, however long it is
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for range steps {
			select {
			case <-ctx.Done():
				return
			case <-time.After(patience / steps):
			}
		}
		cancel(cause)
	}()
	return ctx, func() { cancel(nil) }
}
