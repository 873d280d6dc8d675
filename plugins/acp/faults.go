package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strconv"

	"github.com/flow/flow/sdk"
)

var (
	errOutputLimit = &sdk.Failure{Kind: sdk.Context, Message: "the model's reply or its context reached a limit"}
	errBrokenOff   = &sdk.Failure{Kind: sdk.Passing, Message: "the model's reply broke off"}
	errFiltered    = errors.New("the provider refused or filtered the reply")
	errNoAnswer    = errors.New("the agent ended its turn without an answer")
)

// These are the words of errors that come without a status.
const (
	unreachable = `ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|fetch failed|(cannot|unable to) connect`
	passing     = unreachable + `|overload|unavailable|ECONNRESET|ETIMEDOUT|connection (error|reset)|socket|terminated`
	limited     = `rate.?limit|usage limit|limit reached|too many requests|resource.exhausted|quota`
	signedOut   = `unauthori[sz]ed|unauthenticated|api.key.(not.|in)valid|invalid.api.key`
	noModel     = `models?(/\S+)? is not found|entity was not found`
	outgrown    = `input token count.*exceeds|maximum context length`
)

func says(message, pattern string) bool {
	return regexp.MustCompile("(?i)" + pattern).MatchString(message)
}

// failureOf classifies an agent's error response, and returns any other error as it is.
func failureOf(err error) error {
	refusal, ok := errors.AsType[*sdk.RPCError](err)
	switch {
	case !ok:
		return err
	case refusal.Code == authRequired:
		return &sdk.Failure{Kind: sdk.Auth, Message: wordsOf(refusal)}
	}
	return classify(max(refusal.Code, 0), wordsOf(refusal)) // Some agents give the provider's status as the code.
}

// wordsOf returns an error's message, with the details that the protocol's libraries put beside it.
func wordsOf(refusal *sdk.RPCError) string {
	var data struct{ Details, Message string }
	_ = json.Unmarshal(refusal.Data, &data)
	if details := cmp.Or(data.Details, data.Message); details != "" {
		return refusal.Message + ": " + details
	}
	return refusal.Message
}

// classify is [sdk.ProviderFailure] for an error whose status may be zero, since only its words tell that.
func classify(status int, message string) *sdk.Failure {
	switch status = cmp.Or(status, statusIn(message)); {
	case says(message, outgrown):
		status = http.StatusRequestEntityTooLarge
	case says(message, noModel): // Gemini CLI gives this the status 500.
		status = http.StatusNotFound
	case says(message, signedOut) && status <= http.StatusBadRequest: // Google answers a bad key with 400.
		status = http.StatusUnauthorized
	case status != 0:
	case says(message, limited):
		status = http.StatusTooManyRequests
	case says(message, passing):
		status = http.StatusServiceUnavailable
	}
	return sdk.ProviderFailure(status, message)
}

// statusIn returns the HTTP status that a message quotes, or zero.
func statusIn(message string) int {
	const pattern = `(?i)(?:^|"code":|status(?: code)?:?|error:|HTTP) ?([45]\d\d)\b`
	found := regexp.MustCompile(pattern).FindStringSubmatch(message)
	if found == nil {
		return 0
	}
	status, _ := strconv.Atoi(found[1])
	return status
}
