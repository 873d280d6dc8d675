package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
)

// ErrNoRun means that no run has the id.
var ErrNoRun = errors.New("there is no run")

// A History reads the runs in one place. It takes no lock, so it can read a run that is running.
type History struct{ dir string }

// OpenHistory returns the history in a directory; "" is the default of [Options.RunsDir].
func OpenHistory(dir string) (History, error) {
	dir, err := runsDir(dir)
	return History{dir}, err
}

func (h History) folder(id string) (journal.Folder, error) {
	if folder := journal.Folder(filepath.Join(h.dir, id)); checkID(id) == nil && folder.IsRun() {
		return folder, nil
	}
	return "", fmt.Errorf("%w %q in %s", ErrNoRun, id, h.dir)
}

// An UnreadableError is a run that is damaged, or from a newer flow.
type UnreadableError struct {
	Folder string
	Err    error
}

func (e *UnreadableError) Unwrap() error { return e.Err }

func (e *UnreadableError) Error() string {
	text := fmt.Sprintf("cannot read run %s: %v", filepath.Base(e.Folder), e.Err)
	if _, newer := errors.AsType[*event.FormatError](e.Err); newer || errors.Is(e.Err, fs.ErrPermission) {
		return text
	}
	return text + "\nrestore its folder from a backup, or remove that folder"
}

func unreadable(folder journal.Folder, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, journal.ErrNoRun):
		return fmt.Errorf("%w %q: %w", ErrNoRun, folder.ID(), err)
	}
	return &UnreadableError{Folder: string(folder), Err: err}
}

// Find returns the id that a name stands for: an id, a unique start of one, or
// "last" for the newest run that started in the current directory or from it.
func (h History) Find(name string) (string, error) {
	if name == "last" {
		return h.last()
	}
	_, notFound := h.folder(name)
	if notFound == nil || name == "" {
		return name, notFound
	}
	folders, err := journal.Folders(h.dir)
	var matches []string
	for _, folder := range folders {
		if strings.HasPrefix(folder.ID(), name) && folder.IsRun() {
			matches = append(matches, folder.ID())
		}
	}
	switch len(matches) {
	case 0:
		return "", cmp.Or(err, notFound)
	case 1:
		return matches[0], nil
	}
	return "", fmt.Errorf("%q matches %d runs; give more of the id: %s", name, len(matches),
		strings.Join(matches[:min(len(matches), 5)], ", "))
}

// last never passes over an unreadable run to an older one, which a command would then act on.
func (h History) last() (string, error) {
	runs, damaged, err := h.List(".")
	for _, problem := range damaged {
		if len(runs) == 0 || journal.Folder(problem.Folder).Origin().Started.After(runs[0].Started) {
			return "", problem
		}
	}
	if err != nil || len(runs) == 0 {
		return "", cmp.Or(err, fmt.Errorf("%w that started in this directory", ErrNoRun))
	}
	return runs[0].ID, nil
}

// List returns the runs that started in a directory or from it, or all runs for "",
// newest first. A run that cannot be read is left out, and is among damaged if it may belong.
func (h History) List(dir string) (runs []event.Summary, damaged []*UnreadableError, err error) {
	return h.list(dir, journal.Folder.CachedSummary)
}

func (h History) list(
	dir string, read func(journal.Folder) (event.Summary, error),
) (runs []event.Summary, damaged []*UnreadableError, err error) {
	folders, err := journal.Folders(h.dir)
	if err != nil {
		return nil, nil, err
	}
	summaries, errs := make([]event.Summary, len(folders)), make([]error, len(folders))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, folder := range folders {
		readers.Go(func() error {
			summaries[i], errs[i] = read(folder)
			summaries[i].ID = folder.ID() // a copy of a run goes by its own name
			return nil
		})
	}
	_ = readers.Wait()

	isHere := sameDir(dir)
	runs = summaries[:0]
	for i, summary := range summaries {
		if errs[i] != nil {
			summary = folders[i].Origin()
		}
		belongs := dir == "" || summary.StartDir == "" || isHere(summary.StartDir) || isHere(summary.StartedFrom)
		switch {
		case !belongs || errors.Is(errs[i], journal.ErrNoRun):
		case errs[i] != nil:
			damaged = append(damaged, &UnreadableError{Folder: string(folders[i]), Err: errs[i]})
		default:
			runs = append(runs, summary)
		}
	}
	slices.SortStableFunc(runs, func(a, b event.Summary) int { return b.Started.Compare(a.Started) })
	return runs, damaged, nil
}

// sameDir returns a test for being a directory, by whatever links it is named.
func sameDir(dir string) func(string) bool {
	wanted, wantedErr := os.Stat(dir)
	known := map[string]bool{}
	return func(other string) bool {
		if _, ok := known[other]; !ok {
			info, err := os.Stat(other)
			known[other] = err == nil && wantedErr == nil && os.SameFile(wanted, info)
		}
		return known[other]
	}
}

// Summary says how a run stands, from its whole journal. Its Present is the presented result.
func (h History) Summary(id string) (event.Summary, error) { return h.Replay(id, nil) }

// Replay is [History.Summary], and on the way gives each of the run's events to each.
func (h History) Replay(id string, each func(event.Event)) (event.Summary, error) {
	folder, err := h.folder(id)
	if err != nil {
		return event.Summary{}, err
	}
	summary, err := folder.Replay(each)
	summary.ID = id
	return summary, unreadable(folder, err)
}

// Events yields a run's events so far. An error ends the sequence.
func (h History) Events(id string) iter.Seq2[event.Event, error] {
	return h.events(id, func(journal.Folder) bool { return false })
}

// Follow is [History.Events], but goes on until the run has no process any more, or ctx ends.
func (h History) Follow(ctx context.Context, id string) iter.Seq2[event.Event, error] {
	return h.events(id, func(folder journal.Folder) bool { return folder.Locked() && journal.Poll(ctx) })
}

// events asks whether there will be more before it reads, so that it misses no last record.
func (h History) events(id string, more func(journal.Folder) bool) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		folder, err := h.folder(id)
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		reader := journal.Reader{Folder: folder}
		for again := true; again; {
			again = more(folder)
			for e, err := range reader.Next() {
				if !yield(e, unreadable(folder, err)) || err != nil {
					return
				}
			}
		}
	}
}

// Call returns the record of a run's agent call, counted from 1.
func (h History) Call(id string, number int) (event.CallRecord, error) {
	folder, err := h.folder(id)
	if err != nil {
		return event.CallRecord{}, err
	}
	record, err := folder.ReadCall(number)
	if errors.Is(err, fs.ErrNotExist) {
		summary, err := folder.CachedSummary()
		missing := fmt.Errorf("run %s has no call %d; it has made %d", id, number, summary.Calls)
		return record, cmp.Or(unreadable(folder, err), missing)
	}
	return record, err
}

// Text returns a text from one of a run's events, wherever it is stored.
func (h History) Text(id string, stored event.Value) (string, error) {
	folder, err := h.folder(id)
	if err != nil {
		return "", err
	}
	return folder.Text(stored)
}
