package journal

import (
	"encoding/json"
	"fmt"
	"os"
	"path"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/plainjson"
)

func callName(number int) string { return path.Join(callsDir, fmt.Sprintf("%d.json", number)) }

// ReadCall returns a call's record.
func (f Folder) ReadCall(number int) (record event.CallRecord, err error) {
	content, err := os.ReadFile(f.Join(callName(number)))
	if err == nil {
		if err = json.Unmarshal(content, &record); err != nil {
			err = fmt.Errorf("%s is damaged: %w", f.Join(callName(number)), err)
		}
	}
	return record, err
}

// WriteCall redacts a call's record in place, and stores or replaces it.
func (j *Journal) WriteCall(record *event.CallRecord) error {
	j.RedactCall(record)
	content, err := plainjson.Document(record, "  ")
	if err != nil {
		return err
	}
	return j.writeDurably(callName(record.Call), content, 0o600)
}
