package journal

import (
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/state"
)

// A cachedSummary is state.json.
type cachedSummary struct {
	event.Summary
	// With these a reader can tell whether the summary is current.
	Format       int   `json:"format"`
	JournalBytes int64 `json:"journal_bytes"`
}

// CachedSummary is [Folder.ReadSummary], but quick for a run that has ended or waits, whose state.json it trusts.
func (f Folder) CachedSummary() (event.Summary, error) {
	if cached, written := f.readCached(); cached.Format == event.Format && cached.Status != event.Running {
		info, err := os.Stat(f.Join(eventsFile))
		if err == nil && info.Size() == cached.JournalBytes && !info.ModTime().After(written) {
			return f.complete(cached.Summary)
		}
	}
	return f.ReadSummary()
}

// readCached returns nothing if state.json cannot be read.
func (f Folder) readCached() (cached cachedSummary, written time.Time) {
	info, statErr := os.Stat(f.Join(summaryFile))
	content, err := os.ReadFile(f.Join(summaryFile))
	if statErr != nil || err != nil || json.Unmarshal(content, &cached) != nil {
		return cachedSummary{}, time.Time{}
	}
	return cached, info.ModTime()
}

// Origin says where and when a run started, as far as that shows without its journal. The place may be empty.
func (f Folder) Origin() (dir string, started time.Time) {
	if cached, _ := f.readCached(); cached.StartDir != "" {
		return cached.StartDir, cached.Started
	}
	if info, err := os.Stat(string(f)); err == nil {
		started = info.ModTime() // no earlier than the truth
	}
	return "", started
}

// ReadSummary folds the journal, and tells a run that runs from one that has crashed.
func (f Folder) ReadSummary() (event.Summary, error) {
	// The lock is looked at on both sides of reading, since the run may end or be resumed meanwhile.
	lockedBefore := f.Locked()
	var s state.State
	if _, err := f.fold(&s); err != nil {
		return event.Summary{}, err
	}
	summary := s.Summary()
	switch {
	case summary.Status != event.Running:
	case lockedBefore || f.Locked():
		summary.ElapsedMS += max(0, time.Since(summary.Updated).Milliseconds())
	default:
		summary.Status = event.Crashed
		summary.UnpricedCalls += s.OpenCalls()
	}
	return f.complete(summary)
}

// publishDelay lets a burst of quick stages share one write of state.json.
const publishDelay = 50 * time.Millisecond

func (j *Journal) schedulePublish(after event.Body) {
	if _, launch := after.(*event.Launch); launch {
		j.publishLocked()
	} else if j.publish == nil {
		j.publish = time.AfterFunc(publishDelay, func() {
			j.mu.Lock()
			defer j.mu.Unlock()
			if !j.closed {
				j.publishLocked()
			}
		})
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
	content, err := marshal(summary)
	partial := j.Join("." + summaryFile)
	if err == nil {
		err = os.WriteFile(partial, append(content, '\n'), 0o600)
	}
	if err != nil || os.Rename(partial, j.Join(summaryFile)) != nil {
		os.Remove(partial)
	}
}

// Summary says how the run stands, with its values inlined.
func (j *Journal) Summary() (event.Summary, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.complete(j.state.Summary())
}

func (f Folder) complete(summary event.Summary) (event.Summary, error) {
	var errs []error
	inline := func(v event.Value) event.Value {
		inlined, err := f.Inline(v)
		errs = append(errs, err)
		return inlined
	}
	summary.Folder = string(f)
	summary.Result, summary.Present = inline(summary.Result), inline(summary.Present)
	if question := summary.Question; question != nil {
		summary.Question = &event.Question{Text: inline(question.Text), Images: question.Images}
	}
	for name, v := range summary.Data {
		summary.Data[name] = inline(v)
	}
	return summary, errors.Join(errs...)
}
