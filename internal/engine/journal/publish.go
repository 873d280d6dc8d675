package journal

import (
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/plainjson"
)

// publishDelay lets a burst of quick stages share one write of state.json.
const publishDelay = 500 * time.Millisecond

func (j *Journal) schedulePublish(after event.Body) {
	if _, launch := after.(*event.Launch); launch {
		j.publishLocked()
	} else if j.publish == nil {
		j.publish = time.AfterFunc(publishDelay, func() {
			j.mu.Lock()
			defer j.mu.Unlock()
			if !j.closed && j.publish != nil {
				j.publishLocked()
			}
		})
	}
	if _, end := after.(*event.RunEnd); end {
		j.publish.Reset(0) // while the run's processes are being ended
	}
}

// publishLocked replaces state.json. It neither syncs nor reports a failure,
// since readers go to the journal whenever the file is not current.
func (j *Journal) publishLocked() {
	j.publish = nil
	if j.broken != nil {
		return
	}
	summary := cachedSummary{Summary: j.state.Summary(), Format: event.Format, JournalBytes: j.size}
	summary.Folder = string(j.Folder)
	if content, err := plainjson.Marshal(summary); err == nil {
		_ = files.WriteVia(j.Join("."+summaryFile), j.Join(summaryFile), append(content, '\n'), 0o600, files.Unsynced)
	}
}
