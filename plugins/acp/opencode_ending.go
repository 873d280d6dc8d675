package acp

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/flow/flow/sdk"
)

// An openCodeStatus announces a retry. It has the provider's words, but not its status.
type openCodeStatus struct {
	Type, Message string
	Attempt       int
	Next          int64 // in Unix milliseconds
}

func (s openCodeStatus) failure(wait time.Duration) *sdk.Failure {
	// OpenCode's own pauses begin at two seconds and double, with up to a quarter added. A longer one is a Retry-After.
	if own := 2500 * time.Millisecond << max(s.Attempt-1, 0); wait > own {
		return &sdk.Failure{Kind: sdk.RateLimit, Message: s.Message, ResetsAt: time.UnixMilli(s.Next)}
	}
	if failure := classify(0, s.Message); failure.Kind == sdk.RateLimit {
		return failure
	}
	return sdk.ProviderFailure(http.StatusServiceUnavailable, s.Message)
}

// An openCodeError is one that OpenCode has given up on.
type openCodeError struct {
	Name string
	Data struct {
		Message         string
		StatusCode      int
		IsRetryable     bool
		ResponseHeaders map[string]string
	}
}

func (e openCodeError) failure() *sdk.Failure {
	status := e.Data.StatusCode
	switch {
	case e.Name == "ProviderAuthError":
		status = http.StatusUnauthorized
	case e.Name == "ContextOverflowError", e.Name == "MessageOutputLengthError":
		status = http.StatusRequestEntityTooLarge
	case e.Data.IsRetryable && status < http.StatusBadRequest:
		status = http.StatusServiceUnavailable
	}
	failure := classify(status, cmp.Or(e.Data.Message, e.Name))
	if seconds, err := strconv.Atoi(e.Data.ResponseHeaders["retry-after"]); err == nil && failure.Kind == sdk.RateLimit {
		failure.ResetsAt = time.Now().Add(time.Duration(seconds) * time.Second)
	}
	return failure
}

func (o *openCode) conclude(ctx context.Context, result promptResult, err error) error {
	e := o.events
	catchUpErr := o.catchUp(ctx)
	e.stop()
	for _, step := range e.steps {
		if !step.settled {
			o.meter.miss()
		}
	}
	if _, isResponse := errors.AsType[*sdk.RPCError](err); isResponse && e.failure != nil {
		return e.failure
	}
	err = cmp.Or(failureOf(err), context.Cause(o.turnContext), catchUpErr)
	if err != nil || result.StopReason != "end_turn" {
		return err
	}
	switch last := cmp.Or(e.steps[e.session], &openCodeStep{}); {
	case last.reason == "length":
		return errOutputLimit
	case last.reason == "content-filter":
		return errFiltered
	case last.reason == "", last.reason == "error":
		return cmp.Or(e.failure, errBrokenOff)
	case !last.spoke:
		return errNoAnswer
	}
	return nil
}

// catchUp waits for the last events of the turn, which may come after its response. It also notes the point for a fork.
func (o *openCode) catchUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	var latest []struct{ Info openCodeMessage }
	if err := o.server.get(ctx, pathOf("session", o.conversation.Session, "message")+"?limit=4", &latest); err != nil {
		return err
	}
	for _, m := range slices.Backward(latest) {
		if m.Info.Role == "assistant" && m.Info.Time.Created >= o.events.since.UnixMilli() {
			o.conversation.LastMessage = m.Info.ID
			return o.events.await(ctx, m.Info.ID)
		}
	}
	return nil
}
