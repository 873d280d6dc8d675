package event

import (
	"encoding/json"
	"time"
)

// CallStart is on disk before an agent is asked anything.
type CallStart struct {
	Call         int     `json:"call"` // from 1, over the whole run
	Runtime      string  `json:"runtime"`
	Model        string  `json:"model,omitempty"`
	Conversation string  `json:"conversation"`
	New          bool    `json:"new,omitempty"` // the call begins its conversation
	Dir          string  `json:"dir"`
	LimitUSD     float64 `json:"limit_usd,omitempty"`
	// NoPrice says that the agent has no price, or a price of zero, so that no cost is estimated for the call.
	NoPrice bool `json:"no_price,omitempty"`
}

// Conversation gives the state from which the call's conversation can go on.
// Only the runtime understands it.
type Conversation struct {
	Call  int    `json:"call"`
	State string `json:"state"`
}

// Activity is something that an agent did or met on the way to its answer.
type Activity struct {
	Call int          `json:"call"`
	Kind ActivityKind `json:"kind"`
	Tool string       `json:"tool,omitempty"`
	Text string       `json:"text,omitempty"` // cut short if it is long

	// These are for [ToolAnswered], whose Tool and Text are those of the use. Long ones lose their middle.
	Output string `json:"output,omitempty"`
	Edit   string `json:"edit,omitempty"` // the lines of a unified diff
	Failed bool   `json:"failed,omitempty"`

	// Bundle is for [Looked]: what the agent saw, as a path in the run's folder. Text is then the
	// project, and Output the bundle's headline. A look that has Failed has no bundle, and Output says why.
	Bundle string `json:"bundle,omitempty"`
}

// ActivityKind says what an [Activity] is.
type ActivityKind string

// The kinds of activity.
const (
	Said         ActivityKind = "text"
	UsedTool     ActivityKind = "tool_use"
	ToolAnswered ActivityKind = "tool_result"
	Refused      ActivityKind = "refusal"
	Warned       ActivityKind = "warning"
	Compacted    ActivityKind = "compaction"
	Looked       ActivityKind = "look"
)

// Usage is what a call has spent since its previous Usage.
type Usage struct {
	Call    int      `json:"call"`
	Tokens  Tokens   `json:"tokens"`
	CostUSD *float64 `json:"cost_usd"`        // nil is unknown
	State   string   `json:"state,omitempty"` // as in Conversation
}

// Tokens counts tokens. Input leaves out CachedInput.
type Tokens struct {
	Input       int64 `json:"input"`
	CachedInput int64 `json:"cached_input"`
	Output      int64 `json:"output"`
}

// Add returns the sum of two counts.
func (t Tokens) Add(other Tokens) Tokens {
	return Tokens{t.Input + other.Input, t.CachedInput + other.CachedInput, t.Output + other.Output}
}

// CallEnd holds either an answer or a failure.
type CallEnd struct {
	Call    int      `json:"call"`
	Tokens  Tokens   `json:"tokens"`
	CostUSD *float64 `json:"cost_usd"` // the sum of its Usage; nil if any of that is unknown
	Answer  *Answer  `json:"answer,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
	// Model is the one that the runtime has confirmed, or else the one that was asked for. Older runs lack it.
	Model string `json:"model,omitempty"`
	// Received has the digests of the long context values that the conversation now holds, by name.
	Received map[string]string `json:"received,omitempty"`
}

// An Answer is an agent's last word on a request.
type Answer struct {
	Text     Value    `json:"text"`
	Output   Value    `json:"output,omitzero"`
	Problems []string `json:"problems,omitempty"` // why it does not fit the stage's output type
}

// A Failure is why a call has no answer.
type Failure struct {
	// Kind is auth, rate_limit, passing, stalled, refused, context, timeout, conversation_lost or other.
	Kind     string    `json:"kind"`
	Message  string    `json:"message"`
	ResetsAt time.Time `json:"resets_at,omitzero"`
}

// A CallRecord is the whole story of one call, in calls/N.json.
type CallRecord struct {
	Call         int       `json:"call"`
	Stage        string    `json:"stage"`
	Runtime      string    `json:"runtime"`
	Conversation string    `json:"conversation"`
	New          bool      `json:"new_conversation"`
	Dir          string    `json:"dir"`
	Started      time.Time `json:"started"`
	Ended        time.Time `json:"ended,omitzero"` // zero if flow died during the call

	Prompt   string          `json:"prompt"`
	Request  string          `json:"request"`           // as sent
	Omitted  []string        `json:"omitted,omitempty"` // context that the conversation had already received
	Images   []Image         `json:"images,omitempty"`
	Schema   json.RawMessage `json:"schema,omitempty"`
	LimitUSD float64         `json:"limit_usd,omitempty"`

	Settings      Settings       `json:"settings"`
	Configuration *Configuration `json:"configuration,omitempty"`

	Text     string          `json:"text"`
	Output   json.RawMessage `json:"output,omitempty"`
	Problems []string        `json:"problems,omitempty"`
	Failure  *Failure        `json:"failure,omitempty"`
	Tokens   Tokens          `json:"tokens"`
	CostUSD  *float64        `json:"cost_usd"`
	Refusals []Refusal       `json:"refusals,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
	Looks    []Activity      `json:"looks,omitempty"`
	Stderr   string          `json:"stderr"` // its end
}

// Model returns the model that the runtime has confirmed, or else the one that was asked for.
func (r *CallRecord) Model() string {
	if r.Configuration != nil && r.Configuration.Model != "" {
		return r.Configuration.Model
	}
	return r.Settings.Model
}

// Settings is what a call asked for. Whatever could hold a secret is only named.
type Settings struct {
	Access       string   `json:"access"`
	Model        string   `json:"model,omitempty"`
	Effort       string   `json:"effort,omitempty"`
	Instructions bool     `json:"instructions,omitempty"`
	Env          []string `json:"env,omitempty"`
	Skills       []string `json:"skills,omitempty"`
	MCPServers   []string `json:"mcp_servers,omitempty"`
	MCPScope     string   `json:"mcp_scope"`
	Options      []string `json:"options,omitempty"`
}

// Configuration is what the runtime confirmed.
type Configuration struct {
	Provider    string   `json:"provider,omitempty"`
	Model       string   `json:"model,omitempty"`
	Effort      string   `json:"effort,omitempty"`
	Permissions string   `json:"permissions,omitempty"`
	Tools       []string `json:"tools,omitempty"`
	MCPServers  []string `json:"mcp_servers,omitempty"`
	Skills      []string `json:"skills,omitempty"`
	Subagents   []string `json:"subagents,omitempty"`
}

// A Refusal is a tool call that was denied.
type Refusal struct {
	Stage  string `json:"stage"`
	Tool   string `json:"tool"`
	Detail string `json:"detail"`
}
