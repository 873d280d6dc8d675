package sdk

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// A Runtime drives one kind of coding agent. Each process serves one call.
type Runtime interface {
	Plugin

	// Call puts one request to the agent, and reports what happens through emit,
	// which is safe for concurrent use. When ctx ends it stops the agent, emits
	// what was spent and returns an error. An error that is not a [*Failure] has
	// the kind [Other].
	Call(ctx context.Context, request Request, emit func(Event)) (Answer, error)
}

// A Request is one message to an agent.
type Request struct {
	Settings

	Prompt       string // to reach the model as written: "/" and "@" mean nothing
	Images       []Image
	Schema       json.RawMessage // a JSON Schema whose root is an object; nil asks for text
	Conversation string          // the last state that was emitted; empty starts a new one
	FilesDir     string          // the run's folder for files, which Write access includes
	MaxCostUSD   float64         // the most that this call should spend; zero is no limit
}

// An Image is a PNG, JPEG, GIF or WebP file.
type Image struct {
	Path      string
	MediaType string
}

// An Answer is the agent's last word on a request.
type Answer struct {
	Text string

	// Output is the JSON that the model gave for Request.Schema, as it wrote it,
	// fitting or not. If it is nil, flow looks for JSON in Text.
	Output json.RawMessage

	// MayBeBlank is for a tool that tells of its success in another way, as a program does by
	// its exit status. The end of a model's turn tells nothing, so otherwise flow fails a blank answer.
	MayBeBlank bool
}

// Blank reports whether an answer holds nothing but white space.
func (a Answer) Blank() bool {
	return strings.TrimSpace(a.Text) == "" && len(bytes.TrimSpace(a.Output)) == 0
}

// JoinReports makes one text of the replies with which an agent meant to end its turn. A hook can
// send the agent back to work after its report, and what it says then adds to that report.
// Blank replies are left out, and so is one that repeats the one before it.
func JoinReports(reports ...string) string {
	reports = slices.DeleteFunc(slices.Clone(reports), func(text string) bool { return Answer{Text: text}.Blank() })
	return strings.Join(slices.Compact(reports), "\n\n")
}

// FailureKind tells people, and programs that retry, why a call failed.
type FailureKind string

// The kinds of failure.
const (
	Auth             FailureKind = "auth"
	RateLimit        FailureKind = "rate_limit"
	Context          FailureKind = "context" // the conversation or the reply outgrew the model
	Timeout          FailureKind = "timeout"
	ConversationLost FailureKind = "conversation_lost" // flow then starts a new one
	Other            FailureKind = "other"
)

// A Failure is a call that ended without an answer.
type Failure struct {
	Kind     FailureKind
	Message  string
	ResetsAt time.Time // when a rate limit ends, if known
}

func (f *Failure) Error() string { return f.Message }
