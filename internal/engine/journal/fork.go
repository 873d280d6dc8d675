package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/work"
)

// forksDir has an empty file for each run that was forked from this one. They are
// not in the journal, since a run can be forked while another process is writing that.
const forksDir = "forks"

// NoteFork records that the run with this id was forked from the folder's.
func (f Folder) NoteFork(id string) error {
	if err := os.Mkdir(f.Join(forksDir), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.WriteFile(f.Join(forksDir, id), nil, 0o600)
}

// Forks returns the ids of the runs that were forked from this one, and still exist.
func (f Folder) Forks() (ids []string) {
	entries, _ := os.ReadDir(f.Join(forksDir)) // most runs have no such folder
	for _, entry := range entries {
		if Folder(filepath.Join(filepath.Dir(string(f)), entry.Name())).exists(summaryFile) {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

// forkingFile marks the folder of a fork that has yet to be launched.
const forkingFile = "forking"

// InheritFiles gives a new run the stored values and the files of another.
func (j *Journal) InheritFiles(from Folder) error {
	err := os.WriteFile(j.Join(forkingFile), nil, 0o600)
	for _, dir := range []string{valuesDir, filesDir} {
		err = cmp.Or(err, files.Copy(from.Join(dir), j.Join(dir)))
	}
	return writeError(err)
}

// DiscardFork removes all that there is of a fork which was not launched.
func (j *Journal) DiscardFork() error {
	defer j.Discard()
	return j.abandonFork()
}

func (f Folder) abandonFork() error { return work.AbandonFork(f.WorktreesDir(), f.CheckpointsDir()) }

// Inherit gives a new journal the records of another run before the one numbered end, each as adapt leaves it.
//
// They reach the disk in one step with the first record of its own, so that no crash
// leaves a copy which could pass for the other run, and be resumed in that run's files.
func (j *Journal) Inherit(from Folder, end int64, adapt func(event.Event) error) error {
	// The reader's state keeps the records that it has read, so each is changed in a copy.
	reader, copied := Reader{Folder: from}, map[string]bool{}
	for original, err := range reader.Next() {
		if err != nil {
			return err
		} else if original.Seq >= end {
			break
		}
		e, err := clone(original)
		if err != nil {
			return err
		}
		var name string // of what the record refers to in the folder
		switch body := e.Body.(type) {
		case *event.Launch:
			name = body.Source.Dir
		case *event.CallStart:
			name = callName(body.Call)
		case *event.Activity:
			name = body.Bundle
		case *event.StageEnd:
			if bundle, _ := body.Result["bundle_dir"].Text(); body.Kind == "preview" {
				name, _ = strings.CutPrefix(bundle, string(from)+"/")
			}
		}
		if filepath.IsLocal(name) && !copied[name] { // A launch's source or a cached bundle may be named again.
			copied[name] = true
			err = os.MkdirAll(filepath.Dir(j.Join(name)), 0o700)
			err = writeError(cmp.Or(err, files.Copy(from.Join(name), j.Join(name))))
		}
		if err = errors.Join(err, adapt(e)); err != nil {
			return err
		}
		line, err := e.MarshalJSON()
		if err = errors.Join(err, j.state.Apply(e)); err != nil {
			return err
		}
		j.inherited = append(append(j.inherited, line...), '\n')
	}
	return writeError(j.inheritLogs(from, end))
}

func clone(e event.Event) (copied event.Event, err error) {
	line, err := e.MarshalJSON()
	if err == nil {
		err = copied.UnmarshalJSON(line)
	}
	return copied, err
}

func (j *Journal) inheritLogs(from Folder, end int64) error {
	logs, _ := os.ReadDir(from.Join(logsDir)) // a run can do without its logs
	for _, log := range logs {
		var seq int64
		if _, err := fmt.Sscanf(log.Name(), "%d-", &seq); err == nil && seq < end {
			if err := files.Copy(from.Join(logsDir, log.Name()), j.Join(logsDir, log.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeInherited replaces the empty journal with the inherited records, and a line after them.
func (j *Journal) writeInherited(line []byte) error {
	content := slices.Concat(j.inherited, line, []byte("\n"))
	if err := files.Write(j.Join(eventsFile), content, 0o600, files.SyncContentAndName); err != nil {
		return err
	}
	j.inherited, j.size = nil, int64(len(content))
	os.Remove(j.Join(forkingFile)) // It counts only beside a journal without a launch.
	return errors.Join(j.openFile(0), files.SyncDir(filepath.Dir(string(j.Folder))))
}
