package journal

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/flow/flow/internal/engine/state"
)

// FuzzFold holds that any journal is either reported as damaged or can be summed up,
// and that a repair, which cuts it to its whole records, loses none of them.
func FuzzFold(f *testing.F) {
	recorded, _ := filepath.Glob("../../../host/testdata/recorded/*/runs/*/" + eventsFile)
	if len(recorded) == 0 {
		f.Fatal("there are no recorded journals")
	}
	folder := Folder(f.TempDir())
	fold := func(tb testing.TB, content []byte) (*state.State, int64, error) {
		if err := os.WriteFile(folder.Join(eventsFile), content, 0o600); err != nil {
			tb.Fatal(err)
		}
		var s state.State
		size, err := folder.fold(&s)
		return &s, size, err
	}
	for _, path := range append(recorded, "testdata/nested.jsonl") {
		content, err := os.ReadFile(path)
		if err == nil {
			_, _, err = fold(f, content)
		}
		if err != nil {
			f.Fatal(err)
		}
		f.Add(content)
	}

	f.Fuzz(func(t *testing.T, content []byte) {
		s, size, err := fold(t, content)
		if err != nil {
			return
		}
		cut, _, err := fold(t, content[:size])
		if err != nil {
			t.Fatalf("its whole records do not fold: %v", err)
		}
		if got, want := cut.Summary().Status, s.Summary().Status; got != want || cut.Seq != s.Seq {
			t.Errorf("its whole records are %s at record %d, want %s at %d", got, cut.Seq, want, s.Seq)
		}
	})
}
