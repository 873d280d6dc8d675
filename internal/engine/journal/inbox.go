package journal

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
)

// A message from another process is a file in the run's folder, since the journal has one writer. The writer
// claims it by a rename, records it and removes it. So a crash at any point neither loses nor repeats it.
const (
	messagePrefix = "message-"
	leftSuffix    = ".json"
	claimedSuffix = ".claimed"
)

// LeaveMessage hands a message to the process that has the run, and says whether that has taken it.
// If that process lets go of the run first, or ctx ends, the message is withdrawn.
func (f Folder) LeaveMessage(ctx context.Context, message event.Message) (taken bool, err error) {
	left, claimed := messagePrefix+message.ID+leftSuffix, messagePrefix+message.ID+claimedSuffix
	content, err := json.Marshal(message)
	if err == nil {
		err = f.writeDurably(left, content, 0o600)
	}
	if err != nil {
		return false, err
	}
	for (f.exists(left) || f.exists(claimed)) && f.Locked() {
		if !Poll(ctx) {
			break
		}
	}
	return os.Remove(f.Join(left)) != nil, nil
}

// TakeMessages records the messages that other processes have left, in the order of their ids.
func (j *Journal) TakeMessages(atRest bool) error {
	j.taking.Lock()
	defer j.taking.Unlock()
	names, _ := fs.Glob(os.DirFS(string(j.Folder)), messagePrefix+"*") // which fails only for a bad pattern
	for _, name := range names {
		claimed := j.Join(strings.TrimSuffix(strings.TrimSuffix(name, leftSuffix), claimedSuffix) + claimedSuffix)
		if os.Rename(j.Join(name), claimed) != nil {
			continue // its sender has withdrawn it
		}
		content, err := os.ReadFile(claimed)
		if err != nil {
			return writeError(err)
		}
		var message event.Message
		isNew := json.Unmarshal(content, &message) == nil
		j.View(func(s *state.State) { isNew = isNew && !s.WasTold(message.ID) })
		if message.AtRest = atRest; isNew {
			if err := j.Record("", &message); err != nil {
				return err
			}
		}
		os.Remove(claimed) // one that stays is known by its id
	}
	return nil
}
