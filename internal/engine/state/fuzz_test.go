package state_test

import (
	"testing"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
)

// FuzzApply folds well-formed events in any order, which changing a journal's bytes seldom brings about.
// Each is two bytes: its type, and its stages and number. The fold must refuse what it cannot take.
func FuzzApply(f *testing.F) {
	f.Add([]byte{0, 1, 3, 0x21, 2, 0x16, 5, 2, 5, 1}) // a for_each
	f.Add([]byte{0, 1, 4, 1, 0, 6, 5, 2, 5, 1})       // a subflow
	f.Add([]byte{3, 0x01, 5, 1})                      // a negative count
	f.Add([]byte{3, 0x31, 5, 1})                      // a vast one
	f.Add([]byte{3, 0x12, 1, 9, 1, 6, 5, 1})          // two stages, each a branch of the other
	f.Fuzz(func(t *testing.T, script []byte) {
		var s state.State
		if err := s.Apply(event.Event{Body: &event.Launch{First: "a"}}); err != nil {
			t.Fatal(err)
		}
		paths := []string{"", "a", "b", "c"}
		for ; len(script) >= 2; script = script[2:] {
			path, parent := paths[script[1]&3], paths[script[1]>>2&3]
			n := []int{-1, 0, 1, 1 << 60}[script[1]>>4&3]
			bodies := []event.Body{
				&event.StageStart{Parent: parent},
				&event.StageStart{Parent: parent, Branch: true},
				&event.StageStart{Parent: parent, Branch: true, Item: &event.Item{Index: n}},
				&event.FanOut{Count: n},
				&event.SubflowStart{First: parent},
				&event.StageEnd{Next: parent},
				&event.StageFail{},
				&event.Closing{},
				&event.Question{},
				&event.CallStart{Call: n},
				&event.Launch{Resume: &event.Resume{}},
			}
			if s.Apply(event.Event{Stage: path, Body: bodies[int(script[0])%len(bodies)]}) != nil {
				return
			}
			if s.Summary().Status == "" {
				t.Fatal("the run has no status")
			}
		}
	})
}
