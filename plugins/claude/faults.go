package claude

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/flow/flow/sdk"
)

// defaultRetries holds unless a person sets retriesVariable. By itself the CLI retries a request for three minutes.
const defaultRetries = 2

const signInRemedy = "run `claude auth login`, or set ANTHROPIC_API_KEY"

// faults remembers what went wrong with the API, which a result tells only in part.
type faults struct {
	last     string // the CLI's name for the latest error
	resetsAt time.Time
}

// onRetry returns a failure if the retry is not worth waiting for.
func (f *faults) onRetry(e retryEvent) *sdk.Failure {
	delay := time.Duration(e.DelayMS) * time.Millisecond
	// A retry without a status follows a connection that failed.
	switch failure := classify(cmp.Or(e.Status, http.StatusServiceUnavailable), e.Error, e.cause()); {
	case failure.Kind == sdk.Auth && e.Attempt > 1: // the first retry renews an expired token
		failure.Message += ": " + signInRemedy
		return failure
	case delay <= sdk.LongestToolWait:
		return nil
	case failure.Kind == sdk.RateLimit:
		failure.ResetsAt = time.Now().Add(delay)
		return failure
	case e.MaxRetries == defaultRetries:
		return failure
	default:
		return nil
	}
}

func (f *faults) onRateLimit(e rateLimitEvent) {
	f.resetsAt = time.Time{}
	if e.Info.Status == "rejected" && e.Info.ResetsAt > 0 {
		f.resetsAt = time.Unix(e.Info.ResetsAt, 0)
	}
}

// failure explains a result that holds no answer.
func (f *faults) failure(result resultEvent) *sdk.Failure {
	message := cmp.Or(result.Result, strings.Join(result.Errors, "; "), "claude gave no answer ("+result.Subtype+")")
	failure := &sdk.Failure{Kind: sdk.Other, Message: message}
	if result.IsError && result.StopReason != "refusal" {
		failure = classify(result.Status, f.last, message)
	}
	switch {
	case result.TerminalReason == "hook_stopped", result.TerminalReason == "tool_deferred":
		failure.Message = "one of claude's hooks stopped it before it could answer"
	case !result.IsError && result.StopReason != "":
		failure.Message = fmt.Sprintf("the model's reply ended unfinished (%s)", result.StopReason)
	case strings.HasPrefix(failure.Message, "No conversation found"),
		strings.HasPrefix(failure.Message, "No message found with"): // for a fork to end at
		failure.Kind = sdk.ConversationLost
	case result.TerminalReason == "prompt_too_long", result.TerminalReason == "blocking_limit":
		failure.Kind = sdk.Context
	case f.last == "rate_limit" && !f.resetsAt.IsZero(): // Its words may be of spending, but the limit has an end.
		failure.Kind, failure.ResetsAt = sdk.RateLimit, f.resetsAt
	}
	return failure
}

// classify goes first by the CLI's name for an error, since many have no status.
func classify(status int, name, message string) *sdk.Failure {
	switch name {
	case "authentication_failed":
		status = http.StatusUnauthorized
	case "billing_error":
		status = http.StatusPaymentRequired
	case "model_not_found":
		status = http.StatusNotFound
	case "max_output_tokens":
		status = http.StatusRequestEntityTooLarge
	case "rate_limit":
		status = cmp.Or(status, http.StatusTooManyRequests)
	case "invalid_request":
		status = cmp.Or(status, http.StatusBadRequest)
	case "server_error", "overloaded", "unknown":
		status = cmp.Or(status, http.StatusServiceUnavailable)
	}
	return sdk.ProviderFailure(status, message)
}

func (e retryEvent) cause() string {
	if e.Status == 0 {
		return "the connection to the API failed"
	}
	return fmt.Sprintf("the API answered %d (%s)", e.Status, e.Error)
}
