package event

import "time"

// StageStart says that an attempt at a stage has begun, or goes on after a wait.
type StageStart struct {
	Kind string `json:"kind"`
	// Visit counts from 1 how often the workflow has come to the stage. A visit lasts until a [StageEnd].
	Visit int `json:"visit"`
	// Attempt counts from 1 within the visit. A new attempt follows one that
	// failed or was abandoned. One that has only waited keeps its number.
	Attempt int `json:"attempt"`
	// Fallback names the profile that makes this attempt in place of the stage's own agent.
	Fallback string `json:"fallback,omitempty"`

	Description string `json:"description,omitempty"`
	// When is the value of the stage's when, if it was evaluated for this attempt.
	When *bool `json:"when,omitempty"`

	// Parent is the path of the subflow, the parallel stage or the for_each that this stage is in.
	Parent string `json:"parent,omitempty"`
	// Branch is set in the last two. A branch takes no edge.
	Branch bool  `json:"branch,omitempty"`
	Item   *Item `json:"item,omitempty"`
}

// An Item is a branch's place in its for_each.
type Item struct {
	Index int     `json:"index"`
	Key   *string `json:"key,omitempty"` // in a map
}

// FanOut fixes the items of a for_each, so that a resume goes on with the same.
type FanOut struct {
	Count      int      `json:"count"`
	Map        bool     `json:"map,omitempty"`
	Collection Value    `json:"collection"`
	Redacted   []string `json:"redacted,omitempty"` // as in [Launch]
	// Kept, after a person has changed the collection, has the new index of each item that is still in it, by path.
	Kept map[string]int `json:"kept,omitempty"`
}

// SubflowStart is to a subflow what [Launch] is to a run. Another for a subflow that is under way changes its input.
type SubflowStart struct {
	// Dir is where it starts, if that is in a worktree of its own.
	Dir string `json:"dir,omitempty"`

	Workflow string         `json:"workflow"`
	Input    Value          `json:"input"`
	Redacted []string       `json:"redacted,omitempty"`
	First    string         `json:"first"`
	Bounds   map[string]int `json:"bounds,omitempty"`
}

// StageEnd is a finished stage, with all that follows from it. It is on disk
// before anything else starts.
type StageEnd struct {
	Kind    string `json:"kind"`
	Outcome string `json:"outcome"`
	// Treatment says what the workflow made of this end.
	Treatment Treatment `json:"treatment"`
	// FailureAllowed says that the stage failed, and that allow_failure made a result of that.
	FailureAllowed bool `json:"failure_allowed,omitempty"`
	// Skipped says that the stage's when was false. It has done nothing, and has no result, not even an earlier one.
	Skipped bool `json:"skipped,omitempty"`

	Result map[string]Value `json:"result"`
	Set    map[string]Value `json:"set,omitempty"`
	// Append stands in for Set where large data has only grown. It has the
	// further elements of a list, the rest of a string, or the new keys of a map.
	Append map[string]Value `json:"append,omitempty"`
	MoveTo string           `json:"move_to,omitempty"`

	Edge     *Edge     `json:"edge,omitempty"`
	Feedback *Feedback `json:"feedback,omitempty"`
	// Next is a stage of the same workflow, or "end". A branch has none. With Error
	// in its place that workflow fails, and Feedback stays unsent.
	Next  string `json:"next,omitempty"`
	Error string `json:"error,omitempty"`

	// Ended counts the processes that the stage left running, which flow then ended.
	Ended int `json:"processes_ended,omitempty"`
}

// Corrects says that the stage has found fault with the work: a gate has rejected it, or an edge has
// feedback for the next agent. A bounded edge that does neither is an ordinary loop, and no correction.
func (e *StageEnd) Corrects() bool {
	return e.Feedback != nil || e.Outcome == "rejected" && (e.Kind == "gate" || e.Kind == "commit")
}

// A Treatment is what a workflow makes of a stage's end.
type Treatment string

// The treatments.
const (
	WentOn    Treatment = "went_on"   // by next or an unbounded edge; a branch's end is always this
	SentBack  Treatment = "sent_back" // by a bounded edge, which has counted it; see [StageEnd.Corrects]
	Exhausted Treatment = "exhausted" // to the edge's exhausted target, since its bound was reached
	Fatal     Treatment = "fatal"     // the workflow fails, with the record's Error
)

// An Edge is the on block or the rejection that a stage asked for.
type Edge struct {
	Name string `json:"name"`
	// Count and Max, for a bounded edge, are the 2 and the 3 of "2 of 3".
	Count int `json:"count,omitempty"`
	Max   int `json:"max,omitempty"`
	// Exhausted says that the bound was reached, so that the edge was not taken.
	Exhausted bool `json:"exhausted,omitempty"`
}

// Feedback waits for the next agent stage.
type Feedback struct {
	Text   Value   `json:"text"`
	Images []Image `json:"images,omitempty"`
}

// An Image is a picture as it was when it was attached.
type Image struct {
	Path      string `json:"path"` // where it came from
	File      string `json:"file"` // its copy, relative to the run's folder
	MediaType string `json:"media_type"`
}

// StageFail is an attempt that failed or was interrupted. It has no outcome and changes nothing.
type StageFail struct {
	Error       string `json:"error"`
	Kind        string `json:"failure,omitempty"` // a [Failure]'s
	Interrupted bool   `json:"interrupted,omitempty"`
	Log         string `json:"log,omitempty"`
	Ended       int    `json:"processes_ended,omitempty"` // as in [StageEnd]
	// Retry is set if another attempt follows.
	Retry *Retry `json:"retry,omitempty"`
	// Result has the fields that a branch had come to. They can be read if its parallel stage allows the failure.
	Result map[string]Value `json:"result,omitempty"`
}

// A Wait is a time in which the run does no work, and which does not count as elapsed.
type Wait struct {
	Reason WaitReason `json:"reason"`
	// Until is when the wait ends by itself. It is zero if only somebody's act can end it.
	Until time.Time `json:"until,omitzero"`
}

// A WaitReason says what a run waits for.
type WaitReason string

// The reasons to wait.
const (
	ForPerson WaitReason = "person" // for the verdict on a [Question]
	ForRetry  WaitReason = "retry"  // after a failure that is likely to pass
	ForLimit  WaitReason = "limit"  // for the end of a provider's limit
	// ForBudget is for other calls to end, since what is left of the budget does not cover one more beside them.
	ForBudget WaitReason = "budget"
	// ForTurn is for a stage of another run to leave the checkout.
	ForTurn WaitReason = "turn"
	// ForPoll is for the program of a wait stage to say that it is done. Until is when the stage would time out.
	ForPoll WaitReason = "poll"
	// ForContinue is for a suspended run to be continued, as by fg after Ctrl-Z.
	ForContinue WaitReason = "suspended"
)

// A Question is a gate's, for a person. The run waits from here until the verdict.
type Question struct {
	Text   Value   `json:"text"`
	Images []Image `json:"images,omitempty"`
	Wait   Wait    `json:"wait,omitzero"`
	// Last says that the gate has no correction left, so that a rejection fails the run until it is resumed.
	Last bool `json:"last,omitempty"`
	// Markdown has the parts of Text that the workflow's author or an agent wrote. The rest is to be shown as it is.
	Markdown []Range `json:"markdown,omitempty"`
	// BackTo is the stage that a rejection leads to, or "fail". It is empty in a branch, and in older runs.
	BackTo string `json:"back_to,omitempty"`
}

// A Range is the bytes of a text from From up to To.
type Range struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// A Verdict is a person's answer to a [Question].
type Verdict struct {
	Approved bool   `json:"approved"`
	Feedback string `json:"feedback,omitempty"`
	// Question is the number of the record that it answers. Whoever gives a
	// verdict can set it, so that the verdict never reaches a later question.
	Question int64 `json:"question,omitempty"`
	// Via is empty in older runs.
	Via Via `json:"via,omitempty"`
}

// Via says how a verdict came.
type Via string

// The ways in which a verdict comes.
const (
	ViaTerminal  Via = "terminal"  // at the question that the run itself asked
	ViaCommand   Via = "command"   // flow approve or flow reject
	ViaDashboard Via = "dashboard" // flow ui
	ViaFleet     Via = "fleet"
	ViaProgram   Via = "program" // a Go program that has named no other way
)
