package event

// A Restore says that a confined stage has changed files from which Git or an agent's CLI starts
// programs, and that flow has put them back.
type Restore struct {
	Count int      `json:"count"`
	Paths []string `json:"paths"` // the first hundred
	// KeptIn is a folder with the files as the stage had left them, if it left any.
	KeptIn string `json:"kept_in,omitempty"`
}
