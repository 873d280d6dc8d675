package journal

import (
	"path/filepath"
	"testing"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/redact"
	"github.com/flow/flow/internal/fault"
)

func TestAFaultyRecordIsNeverWritten(t *testing.T) {
	j, err := Create(Folder(filepath.Join(t.TempDir(), "run")), redact.New())
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	if err := j.Record("", &event.Launch{Format: event.Format, First: "a"}); err != nil {
		t.Fatal(err)
	}
	for _, faulty := range []event.Body{
		&event.Usage{Call: 7},
		&event.StageStart{Parent: "nowhere", Branch: true},
		&event.FanOut{Count: 1, Kept: map[string]int{"a[0]": 3}},
		&event.RunEnd{Result: event.Value{JSON: []byte("{")}},
	} {
		if err := j.Record("a", faulty); !fault.Is(err) {
			t.Errorf("recording %+v gave %v", faulty, err)
		}
	}
	if err := j.Record("", &event.RunEnd{Status: event.Failed}); err != nil {
		t.Fatal(err)
	}
	if summary, err := j.ReadSummary(); err != nil || summary.Status != event.Failed {
		t.Errorf("the run reads back as %q, %v", summary.Status, err)
	}
}
