package codex_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/flow/flow/sdk"
)

var overflow = reply{Status: 400, Message: "over the context window"}

func TestFailures(t *testing.T) {
	for name, test := range map[string]struct {
		reply   reply
		kind    sdk.FailureKind
		message string
		charged int64
	}{
		"401":       {reply{Status: 401}, sdk.Auth, "401", 0},
		"429":       {reply{Status: 429}, sdk.RateLimit, "429", 0},
		"long 429":  {reply{Status: 429, Headers: map[string]string{"Retry-After": "3600"}}, sdk.RateLimit, "429", 0},
		"400":       {reply{Status: 400, Message: "no such model"}, sdk.Other, "no such model", 0},
		"500":       {reply{Status: 500}, sdk.Passing, "high demand", 0},
		"rejected":  {reply{Status: 400, Message: "half a character"}, sdk.Refused, "half a character", 0},
		"filtered":  {reply{Text: "no", Stop: "content_filter"}, sdk.Other, "content_filter", unknown},
		"overflow":  {overflow, sdk.Context, "context window", 0},
		"cut":       {reply{Text: "half", Cut: true}, sdk.Passing, "disconnected", unknown},
		"no answer": {reply{}, sdk.Other, "without an answer", 1},
	} {
		t.Run(name, func(t *testing.T) {
			test.reply.Times = -1
			newAgent(t, sdk.Read, test.reply).call().wantFailure(test.kind, test.message).wantCharged(test.charged)
		})
	}
}

func TestOwnRetriesAreShort(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Status: 503, Headers: map[string]string{"Retry-After": "3600"}})
	a.reconfigure("request_max_retries = 1", "")
	a.call().wantFailure(sdk.Passing, "503").wantCharged(0)
}

func TestOutputLimit(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "half", Truncated: true, Times: -1})
	// Some versions count the reply. With the others its cost is unknown, but never zero.
	if o := a.call().wantFailure(sdk.Context, "max_output_tokens"); len(eventsOf[sdk.Usage](o)) > 0 {
		o.wantCharged(1)
	}
}

func TestRefusedConnection(t *testing.T) {
	a := newAgent(t, sdk.Read)
	a.Server.Close()
	a.call().wantFailure(sdk.Passing, "Connection failed").wantCharged(0)
}

func TestTransientFaultsRecover(t *testing.T) {
	a := newAgent(t, sdk.Read)
	for _, fault := range []reply{{Status: 500}, {Status: 401}, {Text: "half", Cut: true}} {
		a.Server.Add(fault, done)
		a.call().wantDone().wantCharged(1)
	}
}

func TestAMessageBeforeAToolCallIsNoAnswer(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "I will look.", Shell: "true"}, reply{})
	a.call().wantFailure(sdk.Other, "without an answer")
	// The CLI does not report a call that it rejects.
	a.Server.Add(reply{Text: "I will write.", Write: write("a.txt").Write}, reply{})
	a.call().wantFailure(sdk.Other, "without an answer")
}

func TestChargesGoOnAfterAnOverflow(t *testing.T) {
	a := newAgent(t, sdk.Read, done, overflow, reply{Text: "done", Times: -1})
	a.call().wantDone().wantCharged(1)
	a.call().wantFailure(sdk.Context, "").wantCharged(0)
	a.call().wantDone().wantCharged(int64(len(a.Server.Requests()) - 2))
}

func TestUsageLimitGivesItsEnd(t *testing.T) {
	a := newAgent(t, sdk.Read)
	for _, wait := range []time.Duration{5 * time.Minute, 72 * time.Hour} {
		end := time.Now().Add(wait).Truncate(time.Second)
		limited := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusTooManyRequests)
			fmt.Fprintf(w, `{"error": {"type": "usage_limit_reached", "resets_at": %d}}`, end.Unix())
		}))
		a.reconfigure(a.Server.URL, limited.URL)
		failure, _ := errors.AsType[*sdk.Failure](a.call().wantFailure(sdk.RateLimit, "usage limit").Err)
		if late := failure.ResetsAt.Sub(end); late < 0 || late > time.Minute {
			t.Errorf("%q ends at %v, want %v", failure.Message, failure.ResetsAt, end)
		}
		a.reconfigure(limited.URL, a.Server.URL)
		limited.Close()
	}
}
