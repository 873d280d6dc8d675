package agenttest

import (
	"errors"
	"slices"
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

// WantResults checks the results of a call in which the agent has run a command that prints "oops" and fails,
// has written a file with the line "written", and has then changed that line to "edited".
func WantResults(t *testing.T, events []sdk.Event) {
	t.Helper()
	uses, results := EventsOf[sdk.ToolUse](events), EventsOf[sdk.ToolResult](events)
	if len(uses) != 3 || len(results) != 3 {
		t.Fatalf("want three uses with their results, got %+v and %+v", uses, results)
	}
	for i, result := range results {
		if use := slices.Index(events, sdk.Event(result.ToolUse)); use < 0 || use > slices.Index(events, sdk.Event(result)) {
			t.Errorf("the result %+v does not follow the use %+v", result, uses[i])
		}
	}
	if r := results[0]; !r.Failed || !strings.Contains(r.Output, "oops") || r.Edit != "" {
		t.Errorf("the command's result is %+v", r)
	}
	if r := results[1]; r.Failed || r.Edit != "+written\n" {
		t.Errorf("the result of writing is %+v", r)
	}
	if r := results[2]; r.Failed || !strings.HasPrefix(r.Edit, "@@ -1") ||
		!strings.Contains(r.Edit, "\n-written\n") || !strings.Contains(r.Edit, "\n+edited\n") {
		t.Errorf("the result of editing is %+v", r)
	}
}
