package sdk

import (
	"context"
	"time"
)

// withTimeout applies a request's timeout, of which zero is none. A plugin keeps its own time, because
// flow alone may be stopped when the work ends or the time is up. Time in which the plugin is suspended does not count.
func withTimeout(ctx context.Context, nanoseconds int64) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if nanoseconds == 0 {
		return ctx, cancel
	}
	go func() {
		defer cancel()                      // so that it looks like any other stop
		const step = 100 * time.Millisecond // A suspension uses up one step, however long it is.
		for left := time.Duration(nanoseconds); left > 0 && ctx.Err() == nil; left -= step {
			time.Sleep(min(left, step))
		}
	}()
	return ctx, cancel
}
