package event

import "time"

// A Retry says that flow will make another attempt at an agent stage, after one that has failed.
type Retry struct {
	Reason RetryReason `json:"reason"`
	// Count and Max, after a passing failure, are the 2 and the 8 of "retry 2 of 8".
	// NotBefore ends the pause before it.
	Count     int       `json:"count,omitempty"`
	Max       int       `json:"max,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`
	// Fallback, when the retries are spent, says which of the stage's fallbacks is next, counted from 1.
	Fallback int `json:"fallback,omitempty"`
}

// A RetryReason says why another attempt may go better.
type RetryReason string

// The reasons for a retry.
const (
	AfterPassingFailure RetryReason = "passing"          // the failure is likely to pass
	AfterLimit          RetryReason = "limit"            // the limit ends, or a fallback is not under it
	InNewConversation   RetryReason = "new_conversation" // the conversation is refused, or has outgrown its context
	WithFallback        RetryReason = "fallback"         // the retries are spent, and there is another agent
)

// A Limit says that an agent has met a limit with a known end. The run makes no call under it until then.
type Limit struct {
	// Account names what the limit applies to: a runtime and a model, and at times a way to sign in.
	Account string    `json:"account"`
	Until   time.Time `json:"until"`
}

// A Pause says that an attempt does nothing until a [PauseEnd], or its own failure. The
// run's status is [Paused] while that is true of every stage that is under way.
type Pause struct {
	Wait Wait `json:"wait"`
	// Detail says for people what is waited for.
	Detail string `json:"detail,omitempty"`
}

// PauseEnd says that a [Pause] is over.
type PauseEnd struct {
	Reason WaitReason `json:"reason"`
}

// A Fallback is an attempt that was made by another agent than the stage's own.
type Fallback struct {
	Stage   string `json:"stage"`
	Profile string `json:"profile"`
}
