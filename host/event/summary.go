package event

import "time"

// A Summary is how a run stands: what its events add up to.
type Summary struct {
	ID       string            `json:"id"`
	Workflow string            `json:"workflow"`
	Subject  string            `json:"subject"` // as in [Launch]
	Status   Status            `json:"status"`
	Stage    string            `json:"stage"` // where it is, or where it stopped
	Steps    []string          `json:"steps"` // the workflow's, by name
	Step     string            `json:"step"`  // the one that holds Stage, or the last once past it
	Error    string            `json:"error"`
	Failure  *Failure          `json:"failure,omitempty"` // as in [RunEnd]
	Pause    *Pause            `json:"pause,omitempty"`   // while it is paused, the one that ends first
	Result   Value             `json:"result"`
	Present  Value             `json:"present,omitzero"`
	Question *Question         `json:"question,omitempty"` // while it waits
	Data     map[string]Value  `json:"data"`
	Labels   map[string]string `json:"labels"`

	Dir      string `json:"dir"` // where its stages work now
	StartDir string `json:"start_dir"`
	Folder   string `json:"folder"`
	// StartedFrom is as in [Launch].
	StartedFrom string `json:"started_from,omitempty"`

	CostUSD       float64 `json:"cost_usd"` // the known cost
	Budget        *Budget `json:"budget"`
	Calls         int     `json:"calls"`
	UnpricedCalls int     `json:"unpriced_calls"`
	Tokens        Tokens  `json:"tokens"`
	// Estimated is what the budget is charged, beyond CostUSD and Tokens, for use that nobody has reported.
	Estimated Amount `json:"estimated,omitzero"`

	Started   time.Time `json:"started"`
	Updated   time.Time `json:"updated"`
	ElapsedMS int64     `json:"elapsed_ms"`
	PausedMS  int64     `json:"paused_ms"`

	Corrections map[string]Correction `json:"corrections"` // every bounded edge, by name
	Exceeded    string                `json:"exceeded"`    // the edge whose bound failed the run
	Refusals    []Refusal             `json:"refusals"`    // the first hundred

	// AllowedFailureCount says how often a stage failed and allow_failure let the run go on.
	AllowedFailureCount int              `json:"allowed_failure_count"`
	AllowedFailures     []AllowedFailure `json:"allowed_failures"` // the first hundred

	// Fallbacks has the first hundred stages on which a fallback has worked.
	Fallbacks []Fallback `json:"fallbacks,omitempty"`

	// Changes are those that the run had made in Checkout, where it works now, when it last stopped or asked a person.
	Changes  *Changes `json:"changes,omitempty"`
	Checkout string   `json:"checkout,omitempty"`
	// Undoable says that the run has changed the user's own checkout, or may have, and Undone that this was taken back.
	Undoable bool `json:"undoable,omitempty"`
	Undone   bool `json:"undone,omitempty"`

	// ForkOf is set if the run is a fork. Its cost, calls and times are then only those since.
	ForkOf *Fork `json:"fork_of,omitempty"`
	// Forks has the ids of the runs that were forked from this one.
	Forks []string `json:"forks,omitempty"`
	// Unheard has the first hundred messages that no agent has heard.
	Unheard []string `json:"unheard,omitempty"`
	// RejectionKept says that a person has rejected the work with no correction left, and that a resume sends it back.
	RejectionKept bool `json:"rejection_kept,omitempty"`
	// Attached says that a person is in one of the run's conversations now.
	Attached bool `json:"attached,omitempty"`
}

// An AllowedFailure is a visit of a stage that failed without failing the run.
type AllowedFailure struct {
	Stage string `json:"stage"`
	Visit int    `json:"visit"`
	Error string `json:"error"` // the start of its first line
}

// A Correction says how often a bounded edge was taken in all.
type Correction struct {
	Count int `json:"count"`
	Max   int `json:"max"`
	// Exhausted counts the times that the run went on by way of the edge's exhausted instead.
	Exhausted int `json:"exhausted,omitempty"`
	// Loop says that the run has come to the edge, and never to correct work: see [StageEnd.Corrects].
	Loop bool `json:"loop,omitempty"`
}
