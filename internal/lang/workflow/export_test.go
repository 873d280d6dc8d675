package workflow

// LoadSnapshot makes all the checks of [Load], and like [Restore] reads no file.
func LoadSnapshot(snapshot *Snapshot) (*Workflow, error) {
	return newLibrary(snapshot, false).load(snapshot.Path, snapshot.Path, nil)
}
