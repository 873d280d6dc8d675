package journal

import (
	"testing"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/fault"
)

func TestAnAdditionJoinsToTheNewValue(t *testing.T) {
	for _, c := range []struct{ was, now, added string }{
		{`[1]`, `[1,2,[3]]`, `[2,[3]]`},
		{`[1]`, `[1]`, `[]`},
		{`[1]`, `[12]`, ``},
		{`[1,2]`, `[1]`, ``},
		{`["a"]`, `["ab"]`, ``},
		{`[[1]]`, `[[1,2]]`, ``},
		{`"a\\"`, `"a\\\"<é"`, `"\"<é"`},
		{`"a"`, `"a"`, `""`},
		{`"ab"`, `"a"`, ``},
		{`{"b":1}`, `{"a":"<","b":1,"c":null}`, `{"a":"<","c":null}`},
		{`{"b":1}`, `{"b":1}`, `{}`},
		{`{"b":1}`, `{"b":2,"c":3}`, ``},
		{`{"b":null}`, `{"c":3}`, ``},
		{`{"b":1}`, `[1]`, ``},
		{`12`, `123`, ``},
	} {
		added := addition([]byte(c.was), []byte(c.now))
		if string(added) != c.added {
			t.Errorf("%s adds %s to %s, want %s", c.now, added, c.was, c.added)
		} else if added != nil {
			whole, _, err := Folder("").Read(event.Value{Parts: []event.Value{{JSON: []byte(c.was)}, {JSON: added}}})
			if string(whole) != c.now {
				t.Errorf("%s and %s join to %s, %v", c.was, added, whole, err)
			}
		}
	}
}

func TestUnlikePartsAreDamage(t *testing.T) {
	for _, pair := range [][2]string{{`[1]`, `"a"`}, {`12`, `13`}, {`1`, `[1]`}, {`null`, `[1]`}} {
		parts := []event.Value{{JSON: []byte(pair[0])}, {JSON: []byte(pair[1])}}
		if whole, _, err := Folder("").Read(event.Value{Parts: parts}); !fault.Is(err) {
			t.Errorf("%s join to %s, %v", pair, whole, err)
		}
	}
}
