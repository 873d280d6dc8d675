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

// rateLimitPatience bounds the CLI's waiting, which follows Retry-After however long that is.
const rateLimitPatience = 20 * time.Second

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

func (f fault) kind() sdk.FailureKind {
	switch c := f.CodexErrorInfo; {
	case c.name == "unauthorized", c.status == http.StatusUnauthorized:
		return sdk.Auth
	case strings.HasSuffix(c.name, "LimitExceeded"), c.status == http.StatusTooManyRequests:
		return sdk.RateLimit
	case c.name == "contextWindowExceeded", strings.Contains(f.Message, "context_length_exceeded"),
		c.status == http.StatusRequestEntityTooLarge, f.truncated():
		return sdk.Context
	default:
		return sdk.Other
	}
}

func (f fault) failure() *sdk.Failure {
	failure := &sdk.Failure{Kind: f.kind(), Message: f.text()}
	if strings.HasPrefix(f.Message, "Reconnecting") && f.AdditionalDetails != "" {
		failure.Message = f.AdditionalDetails
	}
	if failure.Kind == sdk.RateLimit {
		failure.ResetsAt = resetTime(failure.Message, time.Now())
	}
	return failure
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
	switch failure := f.failure(); {
	case failure.Kind == sdk.Context, failure.Kind == sdk.Auth && c.retries > 1: // one retry renews a token
		c.abort(failure)
	case failure.Kind == sdk.RateLimit && c.patience == nil:
		c.patience = time.AfterFunc(rateLimitPatience, func() { c.abort(failure) })
	}
}

// recovered notes that the model is replying again.
func (c *call) recovered() {
	if c.patience != nil {
		c.patience.Stop()
	}
	c.retries, c.patience, c.rejected = 0, nil, false
}
