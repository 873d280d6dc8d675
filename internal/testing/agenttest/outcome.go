package agenttest

import (
	"errors"
	"strings"
	"testing"

	"github.com/flow/flow/sdk"
)

// An Outcome is all that came of a call.
type Outcome struct {
	sdk.Answer
	Err    error
	Events []sdk.Event
	T      *testing.T
}

// WantFailure checks how the call failed, and returns the failure as flow would get it.
func (o Outcome) WantFailure(kind sdk.FailureKind, message string) sdk.Failure {
	o.T.Helper()
	if o.Err == nil {
		o.T.Fatalf("the call succeeded with %q", o.Text)
	}
	got := sdk.Failure{Kind: sdk.Other, Message: o.Err.Error()}
	if failure, ok := errors.AsType[*sdk.Failure](o.Err); ok {
		got.Kind, got.ResetsAt = failure.Kind, failure.ResetsAt
	}
	if got.Kind != kind || !strings.Contains(got.Message, message) {
		o.T.Fatalf("got %s: %s; want %s with %q", got.Kind, got.Message, kind, message)
	}
	return got
}

// EventsOf returns the events of one type.
func EventsOf[E sdk.Event](events []sdk.Event) []E {
	var found []E
	for _, event := range events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}
