package journal

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/flow/flow/host/event"
)

// A leftVerdict is for a run that is asking in another process, since the journal has one writer.
// Each has a file of its own, and whichever side removes that has decided whether it counts.
type leftVerdict struct {
	event.Verdict
	Question int64 `json:"question"` // the number of its event
}

const verdictInterval = 50 * time.Millisecond

// LeaveVerdict returns once the process that asks has taken the verdict, or withdraws it when ctx ends.
func (f Folder) LeaveVerdict(ctx context.Context, question int64, verdict event.Verdict) error {
	name := verdictPrefix + rand.Text() + ".json"
	content, err := json.Marshal(leftVerdict{verdict, question})
	if err == nil {
		err = f.leave(name, content)
	}
	if err != nil {
		return err
	}
	for ctx.Err() == nil && f.exists(name) && f.Locked() {
		time.Sleep(verdictInterval)
	}
	if os.Remove(f.Join(name)) == nil {
		return errors.New("the run did not take the answer; if it is suspended in a terminal, bring it back, and try again")
	}
	return nil
}

// AwaitVerdict returns the verdict that another process leaves for a question, or nil when ctx ends.
func (f Folder) AwaitVerdict(ctx context.Context, question int64) *event.Verdict {
	for {
		names, _ := fs.Glob(os.DirFS(string(f)), verdictPrefix+"*") // which fails only for a bad pattern
		for _, name := range names {
			var left leftVerdict
			content, err := os.ReadFile(f.Join(name))
			if err == nil && json.Unmarshal(content, &left) == nil && left.Question == question &&
				os.Remove(f.Join(name)) == nil {
				return &left.Verdict
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(verdictInterval):
		}
	}
}
