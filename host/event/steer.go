package event

import "strconv"

// A Message is a person's word to an agent of the run. It waits until an agent has [Heard] it.
type Message struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	// To is the path of the stage whose agents it is for. Without it, it is for any.
	To  string `json:"to,omitempty"`
	Via Via    `json:"via,omitempty"`
	// AtRest says that the run had no process when the message came.
	AtRest bool `json:"at_rest,omitempty"`
}

// Heard says that a call's conversation now holds a [Message].
type Heard struct {
	Call int    `json:"call"`
	ID   string `json:"id"` // of the message
}

// Attach says that a person has opened the conversation of a stage in the agent's own program.
type Attach struct {
	Runtime      string `json:"runtime"`
	Conversation string `json:"conversation"`
	State        string `json:"state"` // as in [Conversation]
}

// Detach says that the person has left the conversation of the latest [Attach].
type Detach struct {
	ExitCode int `json:"exit_code"` // of the agent's program
}

// A ForkPoint is the start of a visit to a stage, from which a run can be forked.
type ForkPoint struct {
	Stage string `json:"stage"`
	// Visit counts from 1 over the whole run, also in a subflow that has begun more than once.
	Visit int `json:"visit"`
	// Seq is the number of the visit's first record.
	Seq int64 `json:"seq"`
}

// String writes the point as flow fork takes it.
func (p ForkPoint) String() string { return p.Stage + "@" + strconv.Itoa(p.Visit) }

// A Fork says where a run has branched off from another. Its records before Seq are copies of that run's.
type Fork struct {
	ID string `json:"id"` // of the other run
	ForkPoint

	// Dirs says where each workflow under way goes on, by its subflow's path. That of the run's own is "".
	Dirs map[string]string `json:"dirs"`
	// Input names the inputs that a person has changed.
	Input []string `json:"input,omitempty"`
	// Stale has the stages whose results were made with the earlier values of those inputs.
	Stale []string `json:"stale,omitempty"`
}
