package journal

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/flow/flow/host/event"
)

// A leftVerdict is for a run that is asking in another process, since the journal has one writer.
// Whichever side removes its file has decided whether it counts.
type leftVerdict struct {
	event.Verdict
	Question int64 `json:"question"` // the number of its event
}

const verdictInterval = 50 * time.Millisecond

// LeaveVerdict returns once the process that asks has taken the verdict, or withdraws it when ctx ends.
func (f Folder) LeaveVerdict(ctx context.Context, question int64, verdict event.Verdict) error {
	content, err := json.Marshal(leftVerdict{verdict, question})
	if err == nil {
		err = f.leave(verdictFile, content)
	}
	if err != nil {
		return err
	}
	for ctx.Err() == nil && f.exists(verdictFile) && f.Locked() {
		time.Sleep(verdictInterval)
	}
	if os.Remove(f.Join(verdictFile)) == nil {
		return errors.New("the run did not take the answer; if it is suspended in a terminal, bring it back, and try again")
	}
	return nil
}

// AwaitVerdict returns the verdict that another process leaves for a question, or nil when ctx ends.
func (f Folder) AwaitVerdict(ctx context.Context, question int64) *event.Verdict {
	for {
		var left leftVerdict
		content, err := os.ReadFile(f.Join(verdictFile))
		if err == nil && json.Unmarshal(content, &left) == nil && left.Question == question &&
			os.Remove(f.Join(verdictFile)) == nil {
			return &left.Verdict
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(verdictInterval):
		}
	}
}
