package journal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
)

// ErrNoRun is a folder that holds no launch, as after a crash in a run's first moment.
var ErrNoRun = errors.New("it was never launched")

var errReplaced = errors.New("another run has taken its place")

// A Reader reads a journal, which may be growing. Its zero position is the start.
type Reader struct {
	Folder Folder

	state  *state.State
	offset int64 // of the end of the last whole record
	// head is how the journal starts, with the time of its launch. A new file can have an old one's inode.
	head []byte
}

// Next yields the records that have been added since it was last used. A torn
// last line is left alone; damage anywhere else ends the sequence with an error.
func (r *Reader) Next() iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		if err := r.read(yield); err != nil {
			yield(event.Event{}, err)
		}
	}
}

// State returns what the records that have been read add up to.
func (r *Reader) State() *state.State { return r.state }

// Update reads on, gives each new event to each unless that is nil, and says how the run
// now stands. It tells a run that runs from one that has crashed, and leaves values as they are stored.
func (r *Reader) Update(each func(event.Event)) (event.Summary, error) {
	// The lock is looked at on both sides of reading, since the run may end or be resumed meanwhile.
	lockedBefore := r.Folder.Locked()
	for e, err := range r.Next() {
		if err != nil {
			return event.Summary{}, err
		}
		if each != nil {
			each(e)
		}
	}
	summary := r.state.Summary()
	summary.Folder, summary.Forks = string(r.Folder), r.Folder.Forks()
	locked := lockedBefore || r.Folder.Locked()
	summary.Attached = summary.Attached && locked
	running := locked && !summary.Attached
	switch since := max(0, time.Since(summary.Updated).Milliseconds()); {
	case !summary.Status.Live():
	case running && summary.Status == event.Paused:
		summary.PausedMS += since
	case running:
		summary.ElapsedMS += since
	default:
		summary.Status, summary.Pause = event.Crashed, nil
		summary.UnpricedCalls += r.state.OpenCalls()
	}
	return summary, nil
}

// OpenQuestion returns the number of the record of the question that was open at the latest [Reader.Update], or 0.
func (r *Reader) OpenQuestion() int64 { return r.state.OpenQuestion() }

func (r *Reader) read(yield func(event.Event, error) bool) error {
	if r.state == nil {
		r.state = &state.State{}
	}
	// Only a launch writes state.json, which tells a run that lost its journal from one that never began.
	launched := r.Folder.exists(summaryFile)
	file, err := os.Open(r.Folder.Join(eventsFile))
	if errors.Is(err, fs.ErrNotExist) && !launched {
		return ErrNoRun
	} else if err != nil {
		return err
	}
	defer file.Close()
	if r.isReplaced(file) {
		return errReplaced
	}
	lines := bufio.NewReaderSize(io.NewSectionReader(file, r.offset, math.MaxInt64-r.offset), 64<<10)
	var batch batch
	for atEnd := false; !atEnd; {
		if atEnd, err = batch.fill(lines); err != nil {
			return err
		}
		for next := range batch.decoded {
			err := r.apply(next)
			if _, newer := errors.AsType[*event.FormatError](err); newer {
				return err
			} else if err != nil {
				return fmt.Errorf("%s is damaged at line %d: %w", file.Name(), r.state.Seq+1, err)
			}
			if !yield(next.event, nil) {
				return nil
			}
		}
	}
	return r.checkLaunch(launched)
}

func (r *Reader) isReplaced(file *os.File) bool {
	head := make([]byte, len(r.head))
	_, err := file.ReadAt(head, 0)
	return errors.Is(err, io.EOF) || err == nil && !bytes.Equal(head, r.head)
}

func (r *Reader) apply(next *record) error {
	if next.err != nil {
		return next.err
	}
	if next.event.Seq != r.state.Seq+1 {
		return fmt.Errorf("it holds record %d", next.event.Seq)
	}
	upgrade(next.event, r.state)
	if err := r.state.Apply(next.event); err != nil {
		return err
	}
	if r.offset == 0 {
		const headSize = 64
		r.head = bytes.Clone(next.line[:min(len(next.line), headSize)])
	}
	r.offset += int64(len(next.line))
	return nil
}

func (r *Reader) checkLaunch(expected bool) error {
	switch {
	case r.state.Launch != nil:
		return nil
	case expected:
		return fmt.Errorf("%s is damaged at line 1: it holds no launch", r.Folder.Join(eventsFile))
	}
	return ErrNoRun
}

func (f Folder) exists(name string) bool {
	_, err := os.Lstat(f.Join(name))
	return err == nil
}

// fold reads the whole journal into a state, and returns the length of its whole records.
func (f Folder) fold(into *state.State) (int64, error) {
	r := Reader{Folder: f, state: into}
	err := r.read(func(event.Event, error) bool { return true })
	return r.offset, err
}
