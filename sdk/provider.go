package sdk

import (
	"net/http"
	"regexp"
	"strings"
	"time"
)

// LongestToolWait is how long a plugin should let its tool wait before one retry of its own. For a longer
// wait it fails the call, since flow waits without a process, outside the timeout, or turns to a fallback.
const LongestToolWait = 5 * time.Second

// These come in the same way as faults that pass, although only a person can fix them.
const (
	noMoney = `insufficient.(quota|balance|credits)|exceeded your current quota|check your plan and billing|` +
		`credit balance|spend(ing)? limit|out of budget`
	badSetting = `model_not_found|(unknown|invalid|no such) model|\bmodel( \S+)? (does not exist|is not supported)|` +
		`unsupported.(value|parameter)|invalid url|builder error|self.signed certificate`
	badContent = `content.(filter|policy|management policy)|usage polic|invalid_prompt`
)

// ProviderFailure classifies a model provider's error by its HTTP status and its words. For an error
// without a status, pass the one that says the same, such as 503 for a lost connection, or else zero.
func ProviderFailure(status int, message string) *Failure {
	says := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(message) }
	failure := &Failure{Kind: Other, Message: message}
	switch wait := waitIn(message); {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		failure.Kind = Auth
	case status == http.StatusTooManyRequests && wait > 0: // Some call a limit for each minute a quota.
		failure.Kind, failure.ResetsAt = RateLimit, time.Now().Add(wait)
	case says(noMoney), says(badSetting), says(badContent):
	case status == http.StatusTooManyRequests:
		failure.Kind = RateLimit
	case status == http.StatusRequestEntityTooLarge, says(`context_length_exceeded|prompt is too long`):
		failure.Kind = Context
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status >= http.StatusInternalServerError:
		failure.Kind = Passing
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		failure.Kind = Refused
	}
	return failure
}

// waitIn reads words such as "try again in 6m0s" or "retry after 20 seconds". It returns zero if there are none.
func waitIn(message string) time.Duration {
	const pattern = `(?:try again|retry) (?:in|after) ~?((?:[\d.]+ ?(?:ms|[hms]))+)`
	found := regexp.MustCompile(pattern).FindStringSubmatch(strings.ToLower(message))
	if found == nil {
		return 0
	}
	wait, _ := time.ParseDuration(strings.ReplaceAll(found[1], " ", ""))
	return wait
}
