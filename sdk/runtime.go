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
	// Named has the paths that the workflow itself names in writable, for a tool that must be told of each folder.
	Named []string
	// Wrapper, unless empty, is a program that runs a command inside flow's sandbox. It takes a program and its
	// arguments, or one argument that is a command line. It is set only for a runtime with Capabilities.Wrapper.
	Wrapper    string
	MaxCostUSD float64 // the most that this call should spend; zero is no limit

	// Fork asks for a copy of the conversation as it was when its state was emitted, although it may have gone on
	// since. The copy works in Dir. Emit no state of the original, and fail with [ConversationLost] if there is no way.
	Fork bool
	// Messages brings a person's words during the call. Give each to the agent at its next step, and emit [Heard]
	// once the conversation holds it. One that comes too late can be dropped, since flow puts it in another call.
	Messages <-chan Message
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

// The kinds of failure. A plugin only tells them apart, and flow decides what follows.
const (
	// Auth is a sign-in that is missing or refused.
	Auth FailureKind = "auth"
	// RateLimit is a limit on requests or on usage. flow waits for Failure.ResetsAt, or else treats it as Passing.
	RateLimit FailureKind = "rate_limit"
	// Passing is likely to be over soon: an overload, a 5xx, a lost connection or an error in mid-stream.
	Passing FailureKind = "passing"
	// Stalled is a call that has shown no sign of life. flow finds that out itself, by [Alive].
	Stalled FailureKind = "stalled"
	// Refused is a request that the provider rejects as it stands. flow tries once more, in a new conversation.
	Refused FailureKind = "refused"
	// Context is a conversation or a reply that has outgrown the model. flow treats it as Refused.
	Context FailureKind = "context"
	// Timeout is a call that has passed its stage's timeout.
	Timeout FailureKind = "timeout"
	// ConversationLost is a conversation that the tool no longer has. flow starts a new one.
	ConversationLost FailureKind = "conversation_lost"
	// Other is any other failure, which flow does not try again.
	Other FailureKind = "other"
)

// A Failure is a call that ended without an answer.
type Failure struct {
	Kind     FailureKind
	Message  string
	ResetsAt time.Time // when a rate limit ends, if known
}

func (f *Failure) Error() string { return f.Message }
