package sdk_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/flow/flow/sdk"
)

func TestProviderFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, test := range []struct {
			status  int
			message string
			kind    sdk.FailureKind
			wait    time.Duration
		}{
			{529, "Overloaded", sdk.Passing, 0},
			{408, "", sdk.Passing, 0},
			{503, "the stream ended, reason: content_filter", sdk.Other, 0},
			{429, "slow down", sdk.RateLimit, 0},
			{429, "Try again in 6m0.5s.", sdk.RateLimit, 6*time.Minute + 500*time.Millisecond},
			{429, "Try again in ~90 min.", sdk.RateLimit, 90 * time.Minute},
			{429, "Please retry after 20 seconds", sdk.RateLimit, 20 * time.Second},
			{429, "You exceeded your current quota. Please retry in 250ms", sdk.RateLimit, 250 * time.Millisecond},
			{429, "You exceeded your current quota.", sdk.Other, 0},
			{400, "the body holds half a character", sdk.Refused, 0},
			{400, "context_length_exceeded", sdk.Context, 0},
			{413, "", sdk.Context, 0},
			{400, "Your credit balance is too low", sdk.Other, 0},
			{400, "The model `gpt-5.9` does not exist", sdk.Other, 0},
			{400, "Unsupported value: 'xhigh'", sdk.Other, 0},
			{503, "API Error: Invalid URL", sdk.Other, 0},
			{503, "Self-signed certificate detected", sdk.Other, 0},
			{402, "", sdk.Other, 0},
			{404, "", sdk.Other, 0},
			{403, "", sdk.Auth, 0},
			{0, "who knows", sdk.Other, 0},
		} {
			want := sdk.Failure{Kind: test.kind, Message: test.message}
			if test.wait > 0 {
				want.ResetsAt = time.Now().Add(test.wait)
			}
			if got := *sdk.ProviderFailure(test.status, test.message); got != want {
				t.Errorf("%d: got %+v, want %+v", test.status, got, want)
			}
		}
	})
}
