package claude_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/flow/flow/sdk"
)

func TestLastingFaultFailsWithItsKind(t *testing.T) {
	for name, c := range map[string]struct {
		reply   reply
		kind    sdk.FailureKind
		message string
	}{
		"400":           {reply{Status: 400, Message: "bad request"}, sdk.Refused, "bad request"},
		"429":           {reply{Status: 429}, sdk.RateLimit, "429"},
		"500":           {reply{Status: 500}, sdk.Passing, "500"},
		"cut stream":    {reply{Text: "half", Cut: true}, sdk.Passing, "Connection"},
		"broken stream": {reply{Text: "half", Broken: true}, sdk.Passing, "Overloaded"},
		"no credit":     {reply{Status: 400, Message: "Your credit balance is too low"}, sdk.Other, "Credit"},
		"refusal":       {reply{Text: "no", Stop: "refusal"}, sdk.Other, "can't help"},
		"output limit":  {reply{Text: "half", Truncated: true}, sdk.Context, "output token"},
		"context limit": {reply{Status: 400, Message: "prompt is too long"}, sdk.Context, "too long"},
	} {
		t.Run(name, func(t *testing.T) {
			c.reply.Times = -1
			a := newAgent(t, sdk.Read, c.reply)
			a.Env["CLAUDE_CODE_MAX_RETRIES"] = "1"
			a.call().WantFailure(c.kind, c.message)
		})
	}
}

func TestRefusedConnectionIsRetriedOnlyAFewTimes(t *testing.T) {
	a := newAgent(t, sdk.Read)
	a.Server.Close()
	o := a.call()
	o.WantFailure(sdk.Passing, "ECONNREFUSED")
	o.wantEvent(sdk.Warning{Message: "the connection to the API failed; retry 2 of 2"})
	o.wantCharged(0)
}

func TestPassingFaultsRecover(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Status: 500}, reply{Text: "half", Cut: true}, reply{Text: "whole"})
	a.call().wantText("whole")
}

func TestBadKeyIsRetriedOnlyOnce(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Status: http.StatusUnauthorized, Times: 2}, reply{Hang: true})
	o := a.call()
	o.WantFailure(sdk.Auth, "claude auth login")
	o.wantCharged(0)
}

func TestLongRateLimitFailsWithItsResetTime(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Status: 429, Headers: map[string]string{"Retry-After": "50"}})
	earliest := time.Now().Add(50 * time.Second)
	if failure := a.call().WantFailure(sdk.RateLimit, "429"); failure.ResetsAt.Before(earliest) {
		t.Errorf("resets at %v, want %v or later", failure.ResetsAt, earliest)
	}
}

func TestLongOverloadIsNotWaitedFor(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Status: 503, Headers: map[string]string{"Retry-After": "50"}}, reply{Text: "late"})
	a.call().WantFailure(sdk.Passing, "503")
}

func TestNoFallbackToAnotherModel(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Match: "model\n" + model, Status: 404, Times: -1}, reply{Text: "from the other"})
	a.Put(a.Home(".claude/settings.json"), `{"fallbackModel": ["claude-haiku-4-5"]}`)
	a.call().WantFailure(sdk.Other, "model")
}

func TestCLIThatGivesUpSaysWhy(t *testing.T) {
	a := newAgent(t, sdk.Read)
	a.Schema = []byte(`{"type": "object", "x-unknown": true}`)
	o := a.call()
	o.WantFailure(sdk.Other, "x-unknown")
	o.wantCharged(0)
}
