package claude

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/flow/flow/sdk"
)

// By itself the CLI retries a request for three minutes. These bounds hold unless a person sets retriesVariable.
const (
	defaultRetries = 4 // about eight seconds of pauses
	maxRetryWait   = 30 * time.Second
)

const signInRemedy = "run `claude auth login`, or set ANTHROPIC_API_KEY"

// faults remembers what went wrong with the API, which a result tells only in part.
type faults struct {
	last     string        // the CLI's name for the latest error
	waited   time.Duration // between the attempts of the latest request
	resetsAt time.Time
}

// onRetry returns a failure if the retry is not worth waiting for.
func (f *faults) onRetry(e retryEvent) *sdk.Failure {
	delay := time.Duration(e.DelayMS) * time.Millisecond
	if e.Attempt == 1 {
		f.waited = 0
	}
	f.waited += delay

	switch kind := kindOf(e.Status, e.Error); {
	case kind == sdk.Auth && e.Attempt > 1: // the first retry renews an expired token
		return &sdk.Failure{Kind: kind, Message: e.cause() + ": " + signInRemedy}
	case e.MaxRetries == defaultRetries && f.waited > maxRetryWait:
		failure := &sdk.Failure{Kind: kind, Message: fmt.Sprintf("%s; try again in %s", e.cause(), delay.Round(time.Second))}
		if kind == sdk.RateLimit {
			failure.ResetsAt = time.Now().Add(delay)
		}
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
	failure := &sdk.Failure{
		Kind:    kindOf(result.Status, f.last),
		Message: cmp.Or(result.Result, strings.Join(result.Errors, "; "), "claude gave no answer ("+result.Subtype+")"),
	}
	switch {
	case result.TerminalReason == "hook_stopped", result.TerminalReason == "tool_deferred":
		failure.Message = "one of claude's hooks stopped it before it could answer"
	case !result.IsError && result.StopReason != "":
		failure.Message = fmt.Sprintf("the model's reply ended unfinished (%s)", result.StopReason)
	case strings.HasPrefix(failure.Message, "No conversation found"):
		failure.Kind = sdk.ConversationLost
	case result.TerminalReason == "prompt_too_long", result.TerminalReason == "blocking_limit":
		failure.Kind = sdk.Context
	case failure.Kind == sdk.RateLimit:
		failure.ResetsAt = f.resetsAt
	}
	return failure
}

func kindOf(status int, name string) sdk.FailureKind {
	switch {
	case status == http.StatusUnauthorized, name == "authentication_failed":
		return sdk.Auth
	case status == http.StatusTooManyRequests, name == "rate_limit":
		return sdk.RateLimit
	case status == http.StatusRequestEntityTooLarge, name == "max_output_tokens":
		return sdk.Context
	default:
		return sdk.Other
	}
}

func (e retryEvent) cause() string {
	if e.Status == 0 {
		return "the connection to the API failed"
	}
	return fmt.Sprintf("the API answered %d (%s)", e.Status, e.Error)
}
