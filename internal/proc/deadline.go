package proc

import (
	"context"
	"errors"
	"time"
)

// SIGSTOP stops flow while its programs go on, so its own clock cannot tell whether work ended
// before a deadline. Whoever is with the work, a keeper or a plugin, is given [TimeLeft], enforces
// it, and says whether the work ended in time. [CauseUnlessInTime] goes by that word.

// TimeLeft returns the time until the deadline of ctx. It is zero only if there is none.
func TimeLeft(ctx context.Context) time.Duration {
	deadline, ok := ctx.Deadline()
	if !ok {
		return 0
	}
	return max(1, time.Until(deadline))
}

// CauseUnlessInTime returns the cause of ctx, by which work that has just ended counts as stopped.
// It returns nil if that cause is a deadline and the work ended in time, however late flow hears of it.
func CauseUnlessInTime(ctx context.Context, inTime bool) error {
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		<-ctx.Done() // Its timer may not have run yet, if flow has only just woken.
	}
	if inTime && Expired(ctx) {
		return nil
	}
	return context.Cause(ctx)
}

// Expired says whether it was a deadline that ended ctx.
func Expired(ctx context.Context) bool {
	_, byTimer := context.Cause(ctx).(expiry) //nolint:errorlint // a cause that only wraps one is another context's
	return byTimer || errors.Is(ctx.Err(), context.DeadlineExceeded)
}

// WithAwakeTimeout ends a context with cause after flow has been awake for about this long. It
// is for a wait that nobody else can time, in which a reply may arrive while flow is suspended.
func WithAwakeTimeout(ctx context.Context, timeout time.Duration, cause error) (context.Context, context.CancelFunc) {
	const steps = 20 // A suspension uses up one step, however long it is.
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for range steps {
			select {
			case <-ctx.Done():
				return
			case <-time.After(timeout / steps):
			}
		}
		cancel(cause)
	}()
	return ctx, func() { cancel(nil) }
}
