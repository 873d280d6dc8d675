package event

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"testing"
)

// FuzzUnmarshal holds that the quick way to read a record changes neither what is read nor what is refused.
func FuzzUnmarshal(f *testing.F) {
	journal, err := os.ReadFile("../testdata/recorded/format-1/runs/succeeded/events.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	for line := range bytes.Lines(journal) {
		f.Add(line)
	}
	for _, rest := range []string{
		`"type":"usage"}`, `"TYPE":"other"}`, `"format":2}`, `"format":"2"}`, `"flow_version":1}`, `"seq":"1"}`,
		`"time":"noon"}`, `"call":[]}`, `"call":1}}`, `"call":1`,
	} {
		f.Add([]byte(`{"seq":1,"type":"activity",` + rest))
	}
	f.Add([]byte(`{"result":{"type":"stage_start"},"type":"stage_end"}`))

	f.Fuzz(func(t *testing.T, line []byte) {
		var got, want Event
		gotErr, wantErr := got.UnmarshalJSON(line), want.unmarshalAny(line)
		if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || wantErr == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; want %+v, %v", got, gotErr, want, wantErr)
		}
	})
}
