package pi_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/sdk"
)

func TestLastingFaults(t *testing.T) {
	for name, test := range map[string]struct {
		reply    reply
		kind     sdk.FailureKind
		message  string
		requests int
		charged  float64
	}{
		"401":          {reply{Status: 401}, sdk.Auth, "401", 1, 0},
		"429":          {reply{Status: 429}, sdk.RateLimit, "429", 4, 0},
		"500":          {reply{Status: 500}, sdk.Passing, "500", 4, 0},
		"overflow":     {reply{Status: 400, Message: "prompt is too long"}, sdk.Context, "too long", 1, 0},
		"cut":          {reply{Text: "half", Cut: true}, sdk.Passing, "terminated", 4, unknown},
		"long text":    {reply{Text: "half", Truncated: true}, sdk.Context, "output limit", 1, 1},
		"empty answer": {reply{}, sdk.Other, "without an answer", 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			test.reply.Times = -1
			a := newAgent(t, sdk.Read, test.reply)
			a.call().wantFailure(test.kind, test.message).wantCharged(test.charged)
			a.wantRequests(test.requests)
		})
	}
}

func TestTruncatedOutputIsNoAnswer(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Output: json.RawMessage(`{}`), Truncated: true, Times: -1})
	a.Schema = json.RawMessage(`{"type": "object"}`)
	a.call().wantFailure(sdk.Context, "output limit")
}

func TestRefusedConnection(t *testing.T) {
	a := newAgent(t, sdk.Read)
	a.Server.Close()
	o := a.call().wantFailure(sdk.Passing, "Connection error")
	if strings.Contains(o.Err.Error(), "ECONNREFUSED") {
		o.wantCharged(0)
	} else { // an older Pi does not say whether the request had left
		o.wantCharged(unknown)
	}
}

func TestLongRateLimitIsNotRetried(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Status: 429, Headers: map[string]string{"Retry-After": "3600"}})
	if a.Check().ToolVersion == "1.3.0" {
		t.Skip("this version hides the headers of a failed request")
	}
	a.set(`"retry": {"baseDelayMs": 60000}`)
	began := time.Now()
	o := a.call().wantFailure(sdk.RateLimit, "429")
	o.wantCharged(0)
	if failure, ok := errors.AsType[*sdk.Failure](o.Err); !ok || failure.ResetsAt.Before(began.Add(time.Hour)) {
		t.Errorf("got %#v; want a limit that ends in an hour", o.Err)
	}
}

func TestPassingFaults(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Status: 500}, reply{Text: "done"}, reply{Text: "half", Cut: true}, done)
	o := a.call().wantDone()
	o.wantCharged(1)
	if warnings := eventsOf[sdk.Warning](o); len(warnings) != 1 {
		t.Errorf("got the warnings %q; want one of the retry", warnings)
	}
	a.call().wantDone().wantCharged(unknown)
}
