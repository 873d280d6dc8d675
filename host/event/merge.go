package event

// A Merge is on disk before a merge stage changes any file.
type Merge struct {
	Checkout string `json:"checkout"` // the top directory of the one that takes the work
	From     string `json:"from"`     // the Git tree of its files before the merge
	To       string `json:"to"`       // and after it
	// Worktrees are the top directories of those whose work is in To. They are removed after the [MergeEnd].
	Worktrees []string `json:"worktrees,omitempty"`
	// Conflict names a note, in the run's folder, on the conflict that the last of them has met, if it has.
	Conflict string `json:"conflict,omitempty"`
	// Left counts the worktrees that wait for that conflict to be resolved.
	Left int `json:"left,omitempty"`
}

// A MergeEnd says that the files of the latest [Merge] into a checkout are written.
type MergeEnd struct {
	Checkout string `json:"checkout"`
}
