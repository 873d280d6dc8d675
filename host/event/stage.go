package event

// StageStart says that a stage has begun.
type StageStart struct {
	Kind        string `json:"kind"`
	Visit       int    `json:"visit"` // from 1; a stage that did not end repeats its number
	Description string `json:"description,omitempty"`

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
	Workflow string         `json:"workflow"`
	Input    Value          `json:"input"`
	Redacted []string       `json:"redacted,omitempty"`
	First    string         `json:"first"`
	Bounds   map[string]int `json:"bounds,omitempty"`
}

// StageEnd is a finished stage, with all that follows from it. It is on disk
// before anything else starts.
type StageEnd struct {
	Kind    string           `json:"kind"`
	Outcome string           `json:"outcome"`
	Result  map[string]Value `json:"result"`
	Set     map[string]Value `json:"set,omitempty"`
	MoveTo  string           `json:"move_to,omitempty"`

	Edge     *Edge     `json:"edge,omitempty"`
	Feedback *Feedback `json:"feedback,omitempty"`
	// Next is a stage of the same workflow, or "end". A branch has none. With Error
	// in its place that workflow fails, and Feedback stays unsent.
	Next  string `json:"next,omitempty"`
	Error string `json:"error,omitempty"`

	Ended int `json:"processes_ended,omitempty"` // how many it left running
}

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

// StageFail is a stage that failed or was interrupted. It has no outcome and changes nothing.
type StageFail struct {
	Error       string `json:"error"`
	Kind        string `json:"failure,omitempty"` // a [Failure]'s
	Interrupted bool   `json:"interrupted,omitempty"`
	Log         string `json:"log,omitempty"`
	Ended       int    `json:"processes_ended,omitempty"`
	// Result has the fields that a branch had come to. They can be read if its parallel stage allows the failure.
	Result map[string]Value `json:"result,omitempty"`
}

// A Question is a gate's, for a person. The run waits from here until the verdict.
type Question struct {
	Text   Value   `json:"text"`
	Images []Image `json:"images,omitempty"`
}

// A Verdict is a person's answer to a [Question].
type Verdict struct {
	Approved bool   `json:"approved"`
	Feedback string `json:"feedback,omitempty"`
}
