package redact

import (
	"bytes"
	"io"
	"slices"
)

// replace redacts data. Unless the data is final, it holds back an end that may begin a secret.
func (s *secretSet) replace(data []byte, final bool) (clean, held []byte) {
	if len(s.needles) == 0 {
		return data, nil
	}
	next := make([]int, len(s.needles)) // where each needle is next found, so that none is searched for twice
	for i, n := range s.needles {
		next[i] = indexFrom(data, 0, n.text)
	}
	for done := 0; ; {
		hold := len(data)
		if !final {
			hold = s.partialStart(data, done)
		}
		first := slices.Index(next, slices.Min(next))
		if next[first] >= hold && done == 0 {
			return data[:hold], data[hold:] // as nearly always, so it is worth not copying
		} else if next[first] >= hold {
			return append(clean, data[done:hold]...), data[hold:]
		}
		clean = append(append(clean, data[done:next[first]]...), placeholder(s.needles[first].name)...)
		done = next[first] + len(s.needles[first].text)
		for i, n := range s.needles {
			if next[i] < done {
				next[i] = indexFrom(data, done, n.text)
			}
		}
	}
}

// indexFrom returns len(data) if the text is not found.
func indexFrom(data []byte, from int, text []byte) int {
	if i := bytes.Index(data[from:], text); i >= 0 {
		return from + i
	}
	return len(data)
}

// partialStart returns where the longest end of data begins that is an unfinished needle.
func (s *secretSet) partialStart(data []byte, from int) int {
	for i := max(from, len(data)-len(s.needles[0].text)+1); i < len(data); i++ {
		for _, n := range s.needles {
			if len(n.text) > len(data)-i && bytes.HasPrefix(n.text, data[i:]) {
				return i
			}
		}
	}
	return len(data)
}

// A Writer redacts a stream, however it is cut into writes. It must be flushed.
type Writer struct {
	redactor *Redactor
	to       io.Writer
	held     []byte
	redacted bool
}

// Writer returns a writer that passes the redacted stream on.
func (r *Redactor) Writer(to io.Writer) *Writer { return &Writer{redactor: r, to: to} }

func (w *Writer) Write(p []byte) (int, error) {
	data := p
	if len(w.held) > 0 {
		data = slices.Concat(w.held, p)
	}
	clean, held := w.redactor.known.Load().replace(data, false)
	w.redacted = w.redacted || !bytes.Equal(clean, data[:len(data)-len(held)])
	w.held = bytes.Clone(held)
	_, err := w.to.Write(clean)
	return len(p), err
}

// Flush writes the end that was held back.
func (w *Writer) Flush() error {
	if len(w.held) == 0 {
		return nil
	}
	clean, _ := w.redactor.known.Load().replace(w.held, true)
	w.redacted, w.held = w.redacted || !bytes.Equal(clean, w.held), nil
	_, err := w.to.Write(clean)
	return err
}

// HasRedacted says whether the stream has held a secret.
func (w *Writer) HasRedacted() bool { return w.redacted }
