package codex

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/flow/flow/sdk"
)

// patience bounds the CLI's waiting, which follows Retry-After however long that is. The CLI
// does not say how long it will wait, so this also allows for the next reply to begin.
const patience = 2 * sdk.LongestToolWait

// A fault is an error that the CLI reports in a turn.
type fault struct {
	Message           string
	AdditionalDetails string
	CodexErrorInfo    cause
}

// A cause is spelt as a name, or as an object with one name that holds a status.
type cause struct {
	name   string
	status int
}

func (c *cause) UnmarshalJSON(data []byte) error {
	var detailed map[string]struct{ HTTPStatusCode int }
	if json.Unmarshal(data, &detailed) != nil {
		return json.Unmarshal(data, &c.name)
	}
	for name, details := range detailed {
		c.name, c.status = name, details.HTTPStatusCode
	}
	return nil
}

func (f fault) text() string {
	if f.AdditionalDetails == "" {
		return f.Message
	}
	return f.Message + " (" + f.AdditionalDetails + ")"
}

// brokeOff reports whether the model had begun to reply, and may have been paid.
func (f fault) brokeOff() bool {
	return strings.Contains(f.text(), "stream disconnected") || f.truncated()
}

func (f fault) truncated() bool { return strings.Contains(f.text(), "max_output_tokens") }

// fromServer is true of a 5xx, as opposed to a connection that has failed.
func (f fault) fromServer() bool {
	c := f.CodexErrorInfo
	return c.status >= http.StatusInternalServerError || c.name == "serverOverloaded" ||
		strings.Contains(f.text(), "high demand") // This is all that the CLI says of a 500.
}

// status is the HTTP status of a fault, or one that says the same. It is zero if a retry would not help.
func (f fault) status() int {
	switch c := f.CodexErrorInfo; {
	case c.name == "contextWindowExceeded", f.truncated():
		return http.StatusRequestEntityTooLarge
	case c.status >= http.StatusBadRequest:
		return c.status
	}
	switch f.CodexErrorInfo.name {
	case "unauthorized":
		return http.StatusUnauthorized
	case "rateLimitExceeded":
		return http.StatusTooManyRequests
	case "usageLimitExceeded": // The CLI has the same name for a plan that does not include it.
		if strings.Contains(strings.ToLower(f.Message), "try again") {
			return http.StatusTooManyRequests
		}
	case "serverOverloaded", "internalServerError", "flexUnavailable", "httpConnectionFailed",
		"responseStreamConnectionFailed", "responseStreamDisconnected", "responseTooManyFailedAttempts":
		return http.StatusServiceUnavailable
	case "badRequest":
		return http.StatusBadRequest
	case "other":
		if json.Valid([]byte(f.Message)) { // Only of a 400 does the CLI give the bare body.
			return http.StatusBadRequest
		}
		if f.brokeOff() || strings.Contains(f.Message, "request timed out") {
			return http.StatusServiceUnavailable
		}
	}
	return 0
}

// failure takes the exact end of the account's limit, or zero.
func (f fault) failure(limitEnds time.Time) *sdk.Failure {
	message := f.text()
	if strings.HasPrefix(f.Message, "Reconnecting") && f.AdditionalDetails != "" {
		message = f.AdditionalDetails
	}
	failure := sdk.ProviderFailure(f.status(), message)
	if stated := resetTime(message, time.Now()); f.status() == http.StatusTooManyRequests && !stated.IsZero() {
		failure.Kind, failure.ResetsAt = sdk.RateLimit, stated
		if stated.Sub(limitEnds).Abs() <= time.Minute {
			failure.ResetsAt = limitEnds
		}
	}
	return failure
}

func (c *call) onLimits(e limitsEvent) {
	for _, w := range []window{e.RateLimits.Primary, e.RateLimits.Secondary} {
		if end := time.Unix(w.ResetsAt, 0); w.UsedPercent >= 100 && end.After(c.limitEnds) {
			c.limitEnds = end
		}
	}
}

var tryAgain = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)try again at (?:(\w+ \d+)\w\w(, \d+) )?(\d+:\d+ [AP]M)`)
})

// resetTime reads the end of a usage limit, which the CLI gives only in words: in
// local time, cut to the minute, and without a date if it is today.
func resetTime(message string, now time.Time) time.Time {
	const date = "Jan 2, 2006"
	match := tryAgain().FindStringSubmatch(message)
	if match == nil {
		return time.Time{}
	}
	day := match[1] + match[2]
	if day == "" {
		day = now.Format(date)
	}
	at, err := time.ParseInLocation(date+" 3:04 PM", day+" "+match[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Minute)
}

// onRetry lets the CLI try again only where that can help.
func (c *call) onRetry(f fault) {
	c.emit(sdk.Warning{Message: f.text()})
	c.retries++
	// The CLI's retries after a failed connection are left to it, since the last of them gives up WebSockets for HTTPS.
	switch failure := f.failure(c.limitEnds); {
	case failure.Kind == sdk.Context, time.Until(failure.ResetsAt) > sdk.LongestToolWait,
		f.status() == http.StatusUnauthorized && c.retries > 1: // one retry renews a token
		c.abort(failure)
	case c.patience != nil:
	case failure.Kind == sdk.RateLimit, f.fromServer():
		c.patience = time.AfterFunc(patience, func() { c.abort(failure) })
	}
}

// recovered notes that the model is replying again.
func (c *call) recovered() {
	if c.patience != nil {
		c.patience.Stop()
	}
	c.retries, c.patience, c.rejected = 0, nil, false
}
