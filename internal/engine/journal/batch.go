package journal

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/flow/flow/host/event"
)

// A record is a whole line of a journal, with its event or the reason that it has none.
type record struct {
	line  []byte
	event event.Event
	err   error
}

// A batch is the next lines of a journal. It uses the same memory each time.
type batch struct {
	text    []byte
	records []record
}

// fill reads the next records, without a torn last line.
func (b *batch) fill(lines *bufio.Reader) (atEnd bool, err error) {
	const batchBytes = 1 << 20
	b.text, b.records = b.text[:0], b.records[:0]
	for len(b.text) < batchBytes {
		start := len(b.text)
		for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
			var part []byte
			part, err = lines.ReadSlice('\n')
			b.text = append(b.text, part...)
		}
		switch {
		case errors.Is(err, io.EOF):
			return true, nil
		case err != nil:
			return false, err
		case isTorn(b.text[start:], lines):
			return true, nil
		}
		b.records = append(b.records, record{line: b.text[start:]})
	}
	return false, nil
}

// decoded yields the records with their events. Decoding is most of the work of
// reading, so the other cores go ahead with it while the caller folds the first records.
func (b *batch) decoded(yield func(*record) bool) {
	const linesEach = 64
	var chunks []func() []record
	for records := range slices.Chunk(b.records, linesEach) {
		decode := sync.OnceValue(func() []record {
			for i := range records {
				records[i].err = records[i].event.UnmarshalJSON(records[i].line)
			}
			return records
		})
		if chunks = append(chunks, decode); len(chunks) > 1 {
			go decode()
		}
	}
	for _, decode := range chunks {
		for i, records := 0, decode(); i < len(records); i++ {
			if !yield(&records[i]) {
				return
			}
		}
	}
}

// isTorn allows for a power failure, after which a last line can have its end and lack its middle.
func isTorn(line []byte, rest *bufio.Reader) bool {
	_, err := rest.Peek(1)
	return errors.Is(err, io.EOF) && !json.Valid(line)
}
