package sdk

import (
	"context"
	"encoding/json"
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
