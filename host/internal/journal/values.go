package journal

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"os"
	"path"
	"unicode/utf8"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/workflow/value"
	"github.com/flow/flow/internal/plainjson"
)

// maxInline is the size of the largest value that stays in its record.
const maxInline = 16 << 10

// valueName names a file by its content, so that a value is stored once.
func valueName(sum [sha256.Size]byte, extension string) string {
	return path.Join(valuesDir, fmt.Sprintf("%x%s", sum[:16], extension))
}

// Small returns a number, a bool or a struct of them as a value.
func Small[T bool | int | *float64 | event.Tokens](v T) event.Value {
	encoded, _ := json.Marshal(v) // amounts are checked to be finite where they come in
	return event.Value{JSON: encoded}
}

// StoreText returns a value for any text. If that takes a file, the file is on disk.
func (j *Journal) StoreText(text string) (event.Value, error) {
	if len(text) <= maxInline && utf8.ValidString(text) {
		encoded, err := plainjson.Marshal(text)
		return event.Value{JSON: encoded}, err
	}
	name, err := j.StoreFile([]byte(text), ".txt")
	return event.Value{File: name}, err
}

// StoreJSON is StoreText for compact JSON.
func (j *Journal) StoreJSON(data json.RawMessage) (event.Value, error) {
	if len(data) <= maxInline && !event.LooksLikeReference(data) {
		return event.Value{JSON: data}, nil
	}
	name, err := j.StoreFile(data, ".json")
	return event.Value{File: name}, err
}

// StoreFile puts content on disk beside the journal, and returns its path in the folder.
func (j *Journal) StoreFile(content []byte, extension string) (string, error) {
	name := valueName(sha256.Sum256(content), extension)
	if _, _, err := j.Read(event.Value{File: name}); err == nil { // a damaged file is written again
		return name, nil
	}
	return name, j.writeDurably(name, content, 0o600)
}

// writeDurably makes a file appear whole or not at all, even if the power fails.
func (j *Journal) writeDurably(name string, content []byte, mode os.FileMode) error {
	file, err := os.CreateTemp(j.Join(path.Dir(name)), partialPrefix)
	if err != nil {
		return writeError(err)
	}
	_, err = file.Write(content)
	return j.commit(file, name, errors.Join(err, file.Chmod(mode)))
}

// commit gives a temporary file its name, unless writing it has failed with err.
func (f Folder) commit(file *os.File, name string, err error) error {
	if err = cmp.Or(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), f.Join(name))
	}
	if err != nil {
		os.Remove(file.Name())
		return writeError(err)
	}
	return writeError(syncDir(f.Join(path.Dir(name))))
}

// A Spool turns a stream of any length into a text value, in flat memory.
type Spool struct {
	journal *Journal
	size    int
	start   []byte   // all of it, while it is short
	file    *os.File // all of it, while it is within the limit
	sum     hash.Hash
}

// NewSpool returns an empty spool. It must be ended with Value.
func (j *Journal) NewSpool() *Spool { return &Spool{journal: j} }

func (s *Spool) Write(p []byte) (n int, err error) {
	switch s.size += len(p); {
	case s.size <= maxInline:
		s.start = append(s.start, p...)
		return len(p), nil
	case s.size > value.MaxBytes:
		s.drop()
		return len(p), nil
	case s.file == nil:
		if s.file, err = os.CreateTemp(s.journal.Join(valuesDir), partialPrefix); err != nil {
			return 0, writeError(err)
		}
		s.sum = sha256.New()
		s.start = append(s.start, p...)
		return len(p), s.spill(s.start)
	}
	return len(p), s.spill(p)
}

func (s *Spool) spill(p []byte) error {
	s.sum.Write(p)
	_, err := s.file.Write(p)
	if err != nil {
		s.drop()
	}
	return writeError(err)
}

func (s *Spool) drop() {
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
	}
	s.file, s.size = nil, value.MaxBytes+1
}

// Value ends the stream.
func (s *Spool) Value() (event.Value, error) {
	switch {
	case s.size > value.MaxBytes:
		return event.Value{TooLarge: true}, nil
	case s.file == nil:
		return s.journal.StoreText(string(s.start))
	}
	name := valueName([sha256.Size]byte(s.sum.Sum(nil)), ".txt")
	return event.Value{File: name}, s.journal.commit(s.file, name, nil)
}
