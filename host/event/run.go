package event

// Launch is the first record of a run, and of each time that it is taken up again.
type Launch struct {
	Format      int               `json:"format"`
	FlowVersion string            `json:"flow_version"`
	ID          string            `json:"id"`
	Workflow    string            `json:"workflow"`
	Subject     string            `json:"subject,omitempty"` // the start of the first input, to tell runs apart
	Labels      map[string]string `json:"labels,omitempty"`
	Dir         string            `json:"dir"`
	StartedFrom string            `json:"started_from,omitempty"` // where the command was given, if that was not Dir
	Machine     Machine           `json:"machine"`
	Budget      *Budget           `json:"budget,omitempty"`
	Runtimes    []Plugin          `json:"runtimes,omitempty"`
	Producers   []Plugin          `json:"producers,omitempty"`
	// Variables are the names of the set variables that the runtimes read.
	Variables []string `json:"variables,omitempty"`
	// Secrets are the names of the variables that the workflow and its plugins declare as secret.
	Secrets []string `json:"secrets,omitempty"`

	Resume *Resume `json:"resume,omitempty"` // nil in the first

	Source Source           `json:"source"`
	Input  map[string]Value `json:"input,omitempty"`
	// Redacted names the secrets that were taken out of Input. A resume puts them back.
	Redacted []string         `json:"redacted,omitempty"`
	Data     map[string]Value `json:"data,omitempty"`
	First    string           `json:"first"` // the stage at which the workflow starts
	Steps    []Step           `json:"steps,omitempty"`
	Bounds   map[string]int   `json:"bounds,omitempty"` // every bounded edge's max
}

// Resume says why and how a run was launched again.
type Resume struct {
	// Note tells the agents whose work is taken up why it had stopped, as "Resumed after: ...".
	Note string `json:"note,omitempty"`
	// After is how the run stood: [Failed], [Crashed] or [Waiting], and for a fork [Running].
	// The attempts that were open go on after a wait. After anything else they have been abandoned.
	After Status `json:"after"`
	// Reason is what was asked of the run. It is empty after a wait in format 1, which does not say.
	Reason LaunchReason `json:"reason,omitempty"`

	CostUSD  float64  `json:"cost_usd"`       // the known cost until now
	Data     []string `json:"data,omitempty"` // the names of the data that a person changed
	Reloaded bool     `json:"reloaded,omitempty"`
	Skipped  []string `json:"skipped,omitempty"`  // the first hundred new stages that the run had passed by then
	Granted  string   `json:"granted,omitempty"`  // the edge that gets one more correction
	Forgiven bool     `json:"forgiven,omitempty"` // the estimates so far no longer count against the budget
	// GrantedLoop says that the granted edge is an ordinary loop, as in [Correction].
	GrantedLoop bool `json:"granted_loop,omitempty"`
	// Ended counts the processes of the earlier launch that were still running, and had to be ended.
	Ended int `json:"processes_ended,omitempty"`

	// Message is a person's word for the next agent. It is in this record, so that no crash can part the two.
	Message *Message `json:"message,omitempty"`
	// Fork is set in the first launch that a fork has of its own.
	Fork *Fork `json:"fork,omitempty"`
}

// A LaunchReason says what a run was launched again for.
type LaunchReason string

// The reasons to launch a run again.
const (
	ToResume LaunchReason = "resume" // to go on after a failure or a crash
	ToAnswer LaunchReason = "answer" // to go on with a person's verdict
	ToStop   LaunchReason = "stop"   // only to run its finally stages, and fail
	ToFork   LaunchReason = "fork"   // to go on as a new run
)

// Machine says where a run was launched.
type Machine struct {
	Host string `json:"host"`
	OS   string `json:"os"`
	Arch string `json:"arch"`
	PID  int    `json:"pid"`
}

// A Plugin is a runtime or a producer as it was checked before the run.
type Plugin struct {
	Name        string   `json:"name"`
	Version     string   `json:"version"`
	Path        string   `json:"path,omitempty"` // empty for a bundled plugin
	Tool        string   `json:"tool,omitempty"`
	ToolVersion string   `json:"tool_version,omitempty"`
	Warnings    []string `json:"warnings,omitempty"`
}

// Source describes the run's copy of its workflow.
type Source struct {
	Path     string              `json:"path"` // of the workflow's file
	Dir      string              `json:"dir"`  // of the copy, in the run's folder
	Files    []SourceFile        `json:"files"`
	Listings map[string][]string `json:"listings,omitempty"` // what fileset and fileexists found
}

// A SourceFile is one file that was copied.
type SourceFile struct {
	Path       string `json:"path"`
	Copy       string `json:"copy"` // relative to Source.Dir
	SHA256     string `json:"sha256"`
	Executable bool   `json:"executable,omitempty"`
}

// A Step groups stages for showing progress.
type Step struct {
	Name   string   `json:"name"`
	Stages []string `json:"stages"`
}

// Status is how a run stands.
type Status string

// The statuses of a run.
const (
	Running   Status = "running"
	Paused    Status = "paused"  // running, but every stage that is under way is in a [Pause]
	Waiting   Status = "waiting" // for a person
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Crashed   Status = "crashed" // recorded as running, but nobody holds its lock
)

// Statuses returns all statuses, those of a run that has ended first.
func Statuses() []Status { return []Status{Succeeded, Failed, Crashed, Waiting, Paused, Running} }

// Live says whether the status is that of a run which a process is taking on by itself.
func (s Status) Live() bool { return s == Running || s == Paused }

// RunEnd says that the run has succeeded or failed.
type RunEnd struct {
	Status Status `json:"status"`
	Error  string `json:"error,omitempty"`
	// Failure is set if it was an agent's call, or a timeout, that has failed the run.
	Failure *Failure `json:"failure,omitempty"`
	Result  Value    `json:"result,omitzero"`
	Present Value    `json:"present,omitzero"` // text for a person, instead of the result
	// Markdown is to Present what it is to the text of a [Question].
	Markdown []Range `json:"markdown,omitempty"`
}

// Closing is how the run or a subflow will end, recorded before its finally stage starts.
type Closing struct {
	RunEnd
	// Halted is a subflow's failure that no allow_failure may swallow: a stop, or the budget.
	Halted bool `json:"halted,omitempty"`
}
