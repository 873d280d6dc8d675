package event

// A Checkpoint records a Git checkout in which the run works.
type Checkpoint struct {
	Checkout string   `json:"checkout"` // its top directory
	When     Moment   `json:"when"`
	Snapshot Snapshot `json:"snapshot,omitzero"`
	// Head is the commit that HEAD is at, if the snapshot has only the files.
	Head string `json:"head,omitempty"`
	// LeftOut has the first hundred files and folders that are too large for the snapshot, or cannot be read.
	LeftOut []string `json:"left_out,omitempty"`

	// Dir, on entering, is the directory in the checkout by the name that the run knows it by.
	Dir string `json:"dir,omitempty"`
	// Base, on entering, is the checkout without the run's changes. It has those that the user has made meanwhile.
	Base Snapshot `json:"base,omitzero"`
	// Worktree, on entering, says that flow has made the checkout, so that nothing in it is the user's.
	Worktree bool `json:"worktree,omitempty"`
	// Guard, before a stage, says what flow must put back afterwards, even if that is only after a crash.
	Guard *Guard `json:"guard,omitempty"`
	// Changes are, after a stage, those of its visit so far. On leaving they are those of the whole run.
	Changes *Changes `json:"changes,omitempty"`
	// AfterCrash says that it was taken only later, for the moment at which the run crashed.
	AfterCrash bool `json:"after_crash,omitempty"`
	// Error says why there is no snapshot.
	Error string `json:"error,omitempty"`
}

// A Moment says when a [Checkpoint] was taken.
type Moment string

// The moments. What changes in the user's checkout between leaving and entering is not the run's doing.
const (
	Entering    Moment = "enter"  // the run begins to work in the checkout, or goes on with that
	BeforeStage Moment = "before" // an attempt at a stage
	AfterStage  Moment = "after"
	Leaving     Moment = "leave" // the run stops, asks a person, or goes on in another checkout
	Failing     Moment = "fail"  // no checkpoint could be taken
)

// A Snapshot is a checkout at one moment.
type Snapshot struct {
	Tree string `json:"tree"` // the Git tree of its files

	// The rest is left out around a stage that needs only the files.
	Branch string `json:"branch,omitempty"` // the ref that HEAD names; empty if HEAD is detached
	Commit string `json:"commit,omitempty"` // empty before the first
	Index  string `json:"index,omitempty"`  // names a list, in the run's folder, of what was staged
	// Operation names a copy there of Git's notes on an unfinished merge, rebase or the like, if there is one.
	Operation string `json:"operation,omitempty"`
	// Submodules names a list there of the commits that the submodules are at, if there are any.
	Submodules string `json:"submodules,omitempty"`
}

// A Guard is what a stage may not leave behind.
type Guard struct {
	Prefix string `json:"prefix"` // the stage's directory from the top, where its patterns start
	// Protect and ProtectExisting are lists of patterns, as the stage's attributes give them.
	Protect         Value `json:"protect,omitzero"`
	ProtectExisting Value `json:"protect_existing,omitzero"`
	// Discard undoes all the changes. With IgnoreNew, new files stay, and are no longer part of the work.
	Discard   bool `json:"discard,omitempty"`
	IgnoreNew bool `json:"ignore_new,omitempty"`
	// EmptyDirs, with Discard alone, names a list in the run's folder of the folders that were empty before the stage.
	EmptyDirs string `json:"empty_dirs,omitempty"`
	// KeepHead takes back the stage's own commits, and leaves their changes in the files.
	KeepHead bool `json:"keep_head,omitempty"`
}

// Changes sums up what differs between two snapshots.
type Changes struct {
	Count   int          `json:"count"` // of files
	Added   int          `json:"added"` // lines
	Removed int          `json:"removed"`
	Files   []FileChange `json:"files"` // the first hundred
}

// A FileChange is one file that has changed.
type FileChange struct {
	Path    string     `json:"path"` // from the top of the checkout
	Kind    ChangeKind `json:"kind"`
	Added   int        `json:"added"`
	Removed int        `json:"removed"`
}

// A ChangeKind says what has become of a file.
type ChangeKind string

// The kinds of change.
const (
	Created  ChangeKind = "created"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
)

// A Revert is on disk before flow puts back files that a stage's [Guard] does not let it change.
type Revert struct {
	Protected bool     `json:"protected"` // an agent has changed protected files; otherwise changes are discarded
	Count     int      `json:"count"`
	Paths     []string `json:"paths"` // the first hundred, from the stage's directory
	Tree      string   `json:"tree"`  // has the files as the stage left them
	// Breach counts, from 1, the agent's answers that were dropped for this. It is zero if there was none to drop.
	Breach int `json:"breach,omitempty"`
	// AfterCrash says that the run had crashed while the stage was at work.
	AfterCrash bool `json:"after_crash,omitempty"`
}

// MaxBreaches is how often an agent that has changed protected files is told so, and asked again.
const MaxBreaches = 2

// An Undo is on disk before flow undo changes any file. The run's status stays as it is.
type Undo struct {
	Redo      bool             `json:"redo"` // it brings back what the undo before it took away
	Checkouts []UndoneCheckout `json:"checkouts"`
}

// An UndoneCheckout is what an [Undo] does to one checkout.
type UndoneCheckout struct {
	Checkout string   `json:"checkout"`
	From     Snapshot `json:"from"`
	To       Snapshot `json:"to"`
}
