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
	Retryable  bool // Pi takes it for one that passes.
	Stopped    bool // The provider ended the reply on purpose, as a filter does.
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
	status := f.status(message)
	switch {
	case f.Overflow:
		status = http.StatusRequestEntityTooLarge
	case says(`no api key|authentication failed|oauth.*refresh`) && !f.Retryable:
		status = http.StatusUnauthorized
	case status >= http.StatusBadRequest:
	case says(`rate.?limit|usage limit|too many requests|^throttling`):
		status = http.StatusTooManyRequests
	case f.Retryable, status == http.StatusOK && !f.Stopped:
		status = http.StatusServiceUnavailable
	}
	failure := sdk.ProviderFailure(status, message)
	if end := f.resetsAt(); failure.Kind == sdk.RateLimit && !end.IsZero() {
		failure.ResetsAt = end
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

// worthRetrying says whether to let Pi try again, which it does within seconds, whatever the server has asked for.
func worthRetrying(failure *sdk.Failure) bool {
	return time.Until(failure.ResetsAt) <= sdk.LongestToolWait
}
