package journal

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/flow/flow/host/event"
)

// A cachedSummary is state.json.
type cachedSummary struct {
	event.Summary
	// With these a reader can tell whether the summary is current.
	Format       int   `json:"format"`
	JournalBytes int64 `json:"journal_bytes"`
}

// ReadSummary folds the journal, and tells a run that runs from one that has crashed. Its values are inlined.
func (f Folder) ReadSummary() (event.Summary, error) { return f.Replay(nil) }

// Replay is [Folder.ReadSummary], and gives each event to each unless that is nil.
func (f Folder) Replay(each func(event.Event)) (event.Summary, error) {
	return f.complete((&Reader{Folder: f}).Update(each))
}

// CachedSummary is [Folder.ReadSummary], but quick for a run that has ended or waits, whose state.json it trusts.
func (f Folder) CachedSummary() (event.Summary, error) {
	return f.complete((&Watch{Folder: f}).Summary())
}

// A Watch says how a run stands again and again, and reads no more than has changed.
type Watch struct {
	Folder Folder

	reader  *Reader     // of a run that state.json does not speak for
	journal fs.FileInfo // as it was for summary
	summary event.Summary
}

// Summary leaves values as they are stored.
func (w *Watch) Summary() (event.Summary, error) {
	journal, err := os.Stat(w.Folder.Join(eventsFile))
	if err != nil {
		return w.Folder.ReadSummary() // which knows why
	}
	if was := w.journal; was != nil && !os.SameFile(was, journal) {
		*w = Watch{Folder: w.Folder}
	} else if was != nil && !w.summary.Status.Live() && !w.summary.Attached && was.Size() == journal.Size() &&
		was.ModTime().Equal(journal.ModTime()) {
		return w.summary, nil
	}

	cached, written := w.Folder.readCached()
	// One that was written before summaries named their allowed failures is as good as none.
	if cached.Format <= event.Format && cached.AllowedFailures != nil && !cached.Status.Live() && !cached.Attached &&
		cached.JournalBytes == journal.Size() && !journal.ModTime().After(written) {
		cached.Folder = string(w.Folder)
		*w = Watch{Folder: w.Folder, journal: journal, summary: cached.Summary}
		return w.summary, nil
	}
	reader := cmp.Or(w.reader, &Reader{Folder: w.Folder})
	summary, err := reader.Update(nil)
	if *w = (Watch{Folder: w.Folder}); errors.Is(err, errReplaced) {
		return w.Summary()
	} else if err == nil {
		w.journal, w.summary = journal, summary
	}
	if summary.Status.Live() {
		w.reader = reader
	}
	return summary, err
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

// Origin returns a summary that says where and when a run started, as far as that shows without its journal.
// The place may be empty.
func (f Folder) Origin() event.Summary {
	cached, _ := f.readCached()
	if info, err := os.Stat(string(f)); err == nil && cached.StartDir == "" {
		cached.Started = info.ModTime() // no earlier than the truth
	}
	return cached.Summary
}

// Summary says how the run stands, with its values inlined.
func (j *Journal) Summary() (event.Summary, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.complete(j.state.Summary(), nil)
}

func (f Folder) complete(summary event.Summary, err error) (event.Summary, error) {
	if err != nil {
		return summary, err
	}
	var errs []error
	inline := func(v event.Value) event.Value {
		inlined, err := f.Inline(v)
		errs = append(errs, err)
		return inlined
	}
	summary.Folder, summary.Forks = string(f), f.Forks()
	summary.Result, summary.Present = inline(summary.Result), inline(summary.Present)
	if question := summary.Question; question != nil {
		summary.Question = new(*question)
		summary.Question.Text = inline(question.Text)
	}
	for name, v := range summary.Data {
		summary.Data[name] = inline(v)
	}
	return summary, errors.Join(errs...)
}
