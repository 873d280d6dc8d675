package journal

import (
	"encoding/json"
	"os"
	"time"
)

// A StopRequest is left in a run's folder by another process, since the journal
// has one writer. As an error it is the cause of the run's failure.
type StopRequest struct {
	Reason string    `json:"reason"`
	Now    bool      `json:"now"`  // interrupt the running stage too
	Time   time.Time `json:"time"` // tells one request from another
}

func (r *StopRequest) Error() string {
	if r.Reason == "" {
		return "stopped"
	}
	return "stopped (" + r.Reason + ")"
}

// RequestStop asks the process that runs the run to stop it.
func (f Folder) RequestStop(request StopRequest) error {
	request.Time = time.Now()
	content, err := json.Marshal(request)
	if err != nil {
		return err
	}
	defer f.dropUnheardStop()
	return f.writeDurably(stopFile, content, 0o600)
}

// dropUnheardStop removes a request that no process is there to read. Both the one who
// asks and the run, once it has let go of the lock, call it, since either may come last.
func (f Folder) dropUnheardStop() {
	if f.exists(stopFile) && !f.Locked() {
		os.Remove(f.Join(stopFile))
	}
}

func (f Folder) readStop() []byte {
	content, _ := os.ReadFile(f.Join(stopFile))
	return content
}

// StopRequest returns nil if there is none.
func (f Folder) StopRequest() *StopRequest {
	content := f.readStop()
	if content == nil {
		return nil
	}
	request := &StopRequest{}
	_ = json.Unmarshal(content, request) // even an unreadable request means stop
	return request
}
