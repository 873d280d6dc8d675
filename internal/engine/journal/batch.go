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

// readBatch appends the next records, without a torn last line. Decoding is nearly all the work of reading, so
// it is spread over the cores.
func readBatch(batch []record, lines *bufio.Reader) (_ []record, atEnd bool, err error) {
	const batchBytes, linesEach = 1 << 20, 128
	for size := 0; size < batchBytes && !atEnd; {
		line, err := lines.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, false, err
		}
		if atEnd = err != nil || isTorn(line, lines); !atEnd {
			batch, size = append(batch, record{line: line}), size+len(line)
		}
	}
	var decoders sync.WaitGroup
	for records := range slices.Chunk(batch, linesEach) {
		decoders.Go(func() {
			for i := range records {
				records[i].err = records[i].event.UnmarshalJSON(records[i].line)
			}
		})
	}
	decoders.Wait()
	return batch, atEnd, nil
}

// isTorn allows for a power failure, after which a last line can have its end and lack its middle.
func isTorn(line []byte, rest *bufio.Reader) bool {
	_, err := rest.Peek(1)
	return errors.Is(err, io.EOF) && !json.Valid(line)
}
