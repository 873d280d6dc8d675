package sdk

import (
	"context"
	"time"
)

// withTimeout applies a request's timeout, of which zero is none. A plugin keeps its own time,
// because flow may be suspended when the work ends or the time is up.
func withTimeout(ctx context.Context, nanoseconds int64) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if nanoseconds == 0 {
		return ctx, cancel
	}
	timer := time.AfterFunc(time.Duration(nanoseconds), cancel) // so that it looks like any other stop
	return ctx, func() { timer.Stop(); cancel() }
}
