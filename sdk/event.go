package sdk

import "strings"

// An Event is something that happened during a call: one of the types in this file.
type Event interface{ event() }

// Conversation gives the state from which a later call continues: text that
// only the plugin understands, such as an id and the last running totals. flow
// stores it at once, so emit it as soon as the id is known.
type Conversation struct{ State string }

// Configuration is what the tool confirmed about itself. It holds names only.
type Configuration struct {
	Provider    string
	Model       string
	Effort      string
	Permissions string
	Tools       []string
	MCPServers  []string
	Skills      []string
	Subagents   []string
}

// Text is a whole message from the agent on the way to its answer.
type Text struct{ Text string }

// ToolUse says that the agent called a tool. Detail is the command or the path.
type ToolUse struct{ Tool, Detail string }

// ToolResult is what a tool gave back, for people to read. A runtime need not report it.
type ToolResult struct {
	ToolUse // the one that it answers

	Output string
	Edit   string // what the tool changed in files, as the lines of a unified diff
	Failed bool
}

// MarkLines makes an edit of a whole file's content: with '+' if the file was written, and '-' if it was removed.
func MarkLines(mark byte, content string) string {
	var edit strings.Builder
	for line := range strings.Lines(content) {
		edit.WriteString(string(mark) + strings.TrimSuffix(line, "\n") + "\n")
	}
	return edit.String()
}

// Refusal says that a tool call was denied.
type Refusal struct{ Tool, Detail string }

// Usage is what was spent since this call's previous Usage, never a running
// total. The cost of a call that emits none is unknown, so a call that surely
// spent nothing emits a cost of zero. A Usage with neither tokens nor a cost
// says that an unknown amount was spent.
type Usage struct {
	InputTokens       int64 // not counting CachedInputTokens
	CachedInputTokens int64
	OutputTokens      int64
	CostUSD           *float64 // nil if the tool does not know

	// Conversation, if set, is the new state. It is stored in one step with the
	// usage, so that a crash cannot charge the same running total twice.
	Conversation string
}

// Warning is something that a person should know, although the call goes on.
type Warning struct{ Message string }

// Compaction says that the tool has replaced earlier messages with a summary.
type Compaction struct{}

// Alive says that the agent is at work, although it has nothing to report: it is thinking, or a tool is running.
// It comes at least once a second while that is so.
// flow ends a call as [Stalled] if a runtime with Capabilities.Liveness emits nothing but [Warning] and [Stderr] for
// the stage's idle timeout. A tool's own keep-alives and retries are no work. flow records none of these. See [Pulse].
type Alive struct{}

// Heard says that the conversation now holds the [Message] with this ID, or without one, the request's prompt.
// flow then does not send the message again, even after a crash.
type Heard struct{ ID string }

// Stderr is a piece of the tool's standard error. See [StderrWriter].
type Stderr struct{ Data []byte }

func (Conversation) event()  {}
func (Configuration) event() {}
func (Text) event()          {}
func (ToolUse) event()       {}
func (ToolResult) event()    {}
func (Refusal) event()       {}
func (Usage) event()         {}
func (Warning) event()       {}
func (Compaction) event()    {}
func (Stderr) event()        {}
func (Heard) event()         {}
func (Alive) event()         {}
