package journal

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"github.com/flow/flow/host/event"
)

// LeaveVerdict is for a run that is asking in another process, since the journal has one writer. It returns
// once that process has taken the verdict, which must name its question, or withdraws the verdict when ctx ends.
// Each verdict has a file of its own, and whichever side removes that file has decided whether it counts.
func (f Folder) LeaveVerdict(ctx context.Context, verdict event.Verdict) error {
	name := verdictPrefix + rand.Text() + ".json"
	content, err := json.Marshal(verdict)
	if err == nil {
		err = f.writeDurably(name, content, 0o600)
	}
	if err != nil {
		return err
	}
	for f.exists(name) && f.Locked() {
		if !Poll(ctx) {
			break
		}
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
			var left event.Verdict
			content, err := os.ReadFile(f.Join(name))
			if err == nil && json.Unmarshal(content, &left) == nil && left.Question == question &&
				os.Remove(f.Join(name)) == nil {
				return &left
			}
		}
		if !Poll(ctx) {
			return nil
		}
	}
}
