// Package journal owns a run's folder: it appends to the journal, holds the
// lock, stores what is too large for a record, and reads it all back.
//
// It is also where secrets are redacted. Whatever a [Journal] records or stores
// has lost its secrets, and the rest of flow shows and evaluates only that.
package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/redact"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/fault"
	"github.com/flow/flow/internal/filelock"
	"github.com/flow/flow/internal/files"
)

// A Journal is the one writer of a run's folder. It is safe for concurrent use.
type Journal struct {
	Folder
	// OnEvent, if set before the first record, gets each event once it is written.
	OnEvent func(event.Event)

	secrets *redact.Redactor

	lock filelock.Lock
	file *os.File
	info fs.FileInfo // of file, to notice when its path names another

	staleStop []byte     // the request that was there when the run was opened
	inherited []byte     // the lines of a fork that wait for its launch
	taking    sync.Mutex // It is held while messages are taken in.

	mu      sync.Mutex
	state   state.State
	size    int64
	broken  error
	publish *time.Timer // pending while state.json is behind
	closed  bool
}

// ErrWrite means that the run's folder cannot take any more. It ends the run:
// no allow_failure can swallow it.
var ErrWrite = fault.Mark(errors.New("cannot write to the run's folder"))

func writeError(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("%w: %w; free some space there, and the run can go on", ErrWrite, err)
	}
	return fmt.Errorf("%w: %w", ErrWrite, err)
}

// Create makes and locks the folder of a new run. The run exists once its launch is recorded.
func Create(folder Folder, secrets *redact.Redactor) (_ *Journal, err error) {
	if err := os.MkdirAll(filepath.Dir(string(folder)), 0o700); err != nil {
		return nil, err
	}
	if err := os.Mkdir(string(folder), 0o700); err != nil {
		return nil, err
	}
	j := &Journal{Folder: folder, secrets: secrets}
	defer func() {
		if err != nil {
			j.Discard()
		}
	}()
	if j.lock, err = folder.acquire(); err != nil {
		return nil, err
	}
	if err := errors.Join(j.makeDirs(), j.openFile(os.O_CREATE|os.O_EXCL), folder.hideFromGit()); err != nil {
		return nil, err
	}
	return j, nil
}

// Open locks an existing run and reads it. It changes nothing until [Journal.Repair].
func Open(folder Folder, secrets *redact.Redactor) (*Journal, error) {
	lock, err := folder.acquire()
	if err != nil {
		return nil, err
	}
	j := &Journal{Folder: folder, secrets: secrets, lock: lock, staleStop: folder.readStop()}
	if j.size, err = folder.fold(&j.state); err != nil {
		lock.Release()
		return nil, err
	}
	return j, nil
}

// Repair readies an opened run for more records: it cuts a torn tail, and clears away what a crash left.
func (j *Journal) Repair() error {
	if err := errors.Join(j.makeDirs(), j.openFile(0)); err != nil {
		return writeError(err)
	}
	files.RemovePartials(j.Join(callsDir))
	files.RemovePartials(j.Join(valuesDir))
	// A request that has come since the run was locked is meant for what starts now.
	if request := j.readStop(); request != nil && bytes.Equal(request, j.staleStop) {
		os.Remove(j.Join(stopFile))
	}
	return writeError(j.file.Truncate(j.size))
}

func (j *Journal) makeDirs() error {
	for _, name := range []string{callsDir, filesDir, logsDir, valuesDir} {
		if err := os.Mkdir(j.Join(name), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func (j *Journal) openFile(flags int) (err error) {
	if j.file != nil {
		j.file.Close()
	}
	if j.file, err = os.OpenFile(j.Join(eventsFile), os.O_WRONLY|os.O_APPEND|flags, 0o600); err != nil {
		return err
	}
	j.info, err = j.file.Stat()
	return err
}

// View lets read look at the state, while no event is recorded. Whatever read
// keeps must be a copy; values, results and answers never change.
func (j *Journal) View(read func(*state.State)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	read(&j.state)
}

// Record redacts an event in place, appends it, and folds it into the state.
// After one failure, which may have torn the last line, nothing more is appended.
func (j *Journal) Record(stage string, body event.Body) error {
	j.redactRecord(body)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.broken != nil {
		return j.broken
	} else if j.file == nil {
		return fmt.Errorf("%w: it was opened only for reading", ErrWrite)
	}
	// Truncate drops the monotonic reading, which a time that is read back lacks too.
	e := event.Event{Seq: j.state.Seq + 1, Time: time.Now().UTC().Truncate(time.Microsecond), Stage: stage, Body: body}
	// A record that cannot be read back would make the whole run unreadable.
	line, err := e.MarshalJSON()
	if err = errors.Join(err, j.state.Check(e)); err != nil {
		return fault.Mark(fmt.Errorf("flow made a faulty %s record; please report this: %w", body.Type(), err))
	}
	if j.broken = writeError(j.append(e, line)); j.broken != nil {
		return j.broken
	}
	if err := j.state.Apply(e); err != nil {
		return err
	}
	j.schedulePublish(body)
	if j.OnEvent != nil {
		j.OnEvent(e)
	}
	return nil
}

func (j *Journal) append(e event.Event, line []byte) error {
	if j.inherited != nil {
		return j.writeInherited(line)
	}
	if now, err := os.Stat(j.file.Name()); err != nil || !os.SameFile(now, j.info) || now.Size() != j.size {
		return fmt.Errorf("%s was removed, replaced or changed by another program", j.file.Name())
	}
	n, err := j.file.Write(append(line, '\n'))
	if j.size += int64(n); err != nil {
		return err
	}
	switch e.Body.(type) {
	case *event.StageStart, *event.Activity:
		return nil // nothing depends on these, so they can wait for the next sync
	case *event.Launch:
		return errors.Join(j.file.Sync(), files.SyncDir(string(j.Folder)), files.SyncDir(filepath.Dir(string(j.Folder))))
	}
	return j.file.Sync()
}

// Close brings state.json up to date and releases the lock. It may be called more than once.
func (j *Journal) Close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		return
	}
	if j.publish != nil {
		j.publishLocked()
	}
	j.closed = true
	if j.file != nil {
		defer j.dropUnheardStop()
		j.file.Close()
	}
	j.lock.Release()
}

// Discard removes the folder of a run that was never launched.
func (j *Journal) Discard() {
	_ = files.RemoveAll(string(j.Folder)) // what is left holds no launch, so it is no run
	j.Close()
}
