package journal

import (
	"crypto/sha256"
	"hash"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/lang/value"
)

// A spool turns a stream of any length into a text value, in flat memory.
type spool struct {
	journal *Journal
	size    int
	start   []byte         // all of it, while it is short
	file    *files.Partial // all of it, while it is within the limit
	sum     hash.Hash
}

func (s *spool) Write(p []byte) (n int, err error) {
	switch s.size += len(p); {
	case s.size <= maxInline:
		s.start = append(s.start, p...)
		return len(p), nil
	case s.size > value.MaxBytes:
		s.drop()
		return len(p), nil
	case s.file == nil:
		if s.file, err = files.Create(s.journal.Join(valuesDir), 0o600); err != nil {
			return 0, writeError(err)
		}
		s.sum = sha256.New()
		s.start = append(s.start, p...)
		return len(p), s.spill(s.start)
	}
	return len(p), s.spill(p)
}

func (s *spool) spill(p []byte) error {
	s.sum.Write(p)
	_, err := s.file.Write(p)
	if err != nil {
		s.drop()
	}
	return writeError(err)
}

func (s *spool) drop() {
	if s.file != nil {
		s.file.Discard()
	}
	s.file, s.size = nil, value.MaxBytes+1
}

// value ends the stream.
func (s *spool) value() (event.Value, error) {
	switch {
	case s.size > value.MaxBytes:
		return event.Value{TooLarge: true}, nil
	case s.file == nil:
		return s.journal.storeRedactedText(string(s.start))
	}
	name := valueName([sha256.Size]byte(s.sum.Sum(nil)), ".txt")
	return event.Value{File: name}, writeError(s.file.Commit(s.journal.Join(name), files.SyncContentAndName))
}

// A heldStream is a spool that stays in memory, and so leaves no file behind.
type heldStream struct {
	size int
	text []byte // all of it, while it is within the limit
}

func (h *heldStream) Write(p []byte) (int, error) {
	if h.size += len(p); h.size <= value.MaxBytes {
		h.text = append(h.text, p...)
	}
	return len(p), nil
}

func (h *heldStream) value() (event.Value, error) {
	encoded, err := value.ToJSON(value.Text(string(h.text)))
	if err != nil || max(h.size, len(encoded)) > value.MaxBytes { // A text fails to encode only by its size.
		return event.Value{TooLarge: true}, nil //nolint:nilerr // the log has it, and only its readers fail
	}
	return event.Value{JSON: encoded}, nil
}
