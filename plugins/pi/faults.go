package pi

import (
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/flow/flow/sdk"
)

// A fault is what the extension knows about a failed request, beyond Pi's message.
type fault struct {
	Status     int
	RetryAfter string
	Overflow   bool
}

// status falls back on the message, since Pi does not show every provider's response to extensions.
func (f fault) status(message string) int {
	if found := regexp.MustCompile(`^(?:[\w ]+ \()?([45]\d\d)\b`).FindStringSubmatch(message); found != nil {
		f.Status, _ = strconv.Atoi(found[1])
	}
	return f.Status
}

func (f fault) failure(message string) *sdk.Failure {
	says := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(message) }
	failure := &sdk.Failure{Kind: sdk.Other, Message: message}
	switch status := f.status(message); {
	case f.Overflow:
		failure.Kind = sdk.Context
	case status == http.StatusUnauthorized, says(`no api key|authentication failed|oauth.*refresh`):
		failure.Kind = sdk.Auth
	case status == http.StatusTooManyRequests, says(`rate.?limit|usage limit|too many requests`):
		failure.Kind, failure.ResetsAt = sdk.RateLimit, f.resetsAt()
	}
	return failure
}

func (f fault) resetsAt() time.Time {
	if seconds, err := strconv.Atoi(f.RetryAfter); err == nil {
		return time.Now().Add(time.Duration(seconds) * time.Second)
	}
	date, _ := http.ParseTime(f.RetryAfter) // zero if there is none
	return date
}

// free reports whether a failed request surely cost nothing: it was turned away, or never arrived.
func (f fault) free(message string) bool {
	return f.status(message) >= http.StatusBadRequest || f.failure(message).Kind == sdk.Auth ||
		regexp.MustCompile(`ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH`).MatchString(message)
}

// outlastsRetries reports whether a rate limit ends too late for Pi, which pauses for 14 seconds in all.
func outlastsRetries(failure *sdk.Failure) bool { return time.Until(failure.ResetsAt) > 30*time.Second }
