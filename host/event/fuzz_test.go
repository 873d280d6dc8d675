package event

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"slices"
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

	f.Fuzz(checkBothWays)
}

func checkBothWays(t *testing.T, line []byte) {
	var got, want Event
	gotErr, wantErr := got.UnmarshalJSON(line), want.unmarshalAny(line)
	if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) || wantErr == nil && !reflect.DeepEqual(got, want) {
		t.Errorf("%q gives %+v, %v; want %+v, %v", line, got.Body, gotErr, want.Body, wantErr)
	}
}

func TestADamagedByteIsReadAlikeBothWays(t *testing.T) {
	for _, rest := range []string{
		`"stage_start","stage":"a[0]","kind":"code","visit":12,"when":true,"branch":true,"item":{"index":0,"key":"é"}}`,
		`"stage_end","result":{"a":null,"b":[1.5,{"c":"\n"}],"d":{"$file":"f"}},"edge":{"name":"n"},"feedback":{"text":"t"}}`,
		`"activity","call":1,"kind":"text","text":"\u00e9\ud83d\ude00\"\\","unknown":[{"a":false}]}`,
		`"checkpoint","snapshot":{"tree":"a"},"left_out":[],"guard":{"protect":["a"]},"changes":{"files":[{"added":1},{}]}}`,
		`"usage","call":1,"tokens":{"input":9223372036854775807},"cost_usd":1.25e-3}`,
	} {
		line := []byte(`{"seq":10,"time":"2027-01-02T03:04:05.123456Z","type":` + rest + "\n")
		if !new(Event).unmarshalCommon(line) {
			t.Errorf("%s is not read the quick way", line)
		}
		for i := range line {
			checkBothWays(t, slices.Delete(slices.Clone(line), i, i+1))
			for _, damage := range []byte("\x00\t\xff \"\\,:{}[]09-.eN") {
				checkBothWays(t, slices.Replace(slices.Clone(line), i, i+1, damage))
				checkBothWays(t, slices.Insert(slices.Clone(line), i, damage))
			}
		}
	}
}
