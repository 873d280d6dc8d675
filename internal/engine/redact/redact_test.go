package redact

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAStreamIsRedactedHoweverItIsCut(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(t *rapid.T) {
		// Few letters make secrets that overlap, and hold one another.
		first, second := rapid.StringMatching(`[xy]{1,6}`).Draw(t, "A"), rapid.StringMatching(`[xyz]{1,6}`).Draw(t, "B")
		r := New(Secret{Name: "A", Value: first}, Secret{Name: "B", Value: second})
		chunks := rapid.SliceOf(rapid.StringMatching(`[xyz ]{0,5}`)).Draw(t, "chunks")

		var streamed strings.Builder
		w := r.Writer(&streamed)
		for _, chunk := range chunks {
			_, _ = w.Write([]byte(chunk))
		}
		_ = w.Flush()
		got := streamed.String()
		if got != r.Text(strings.Join(chunks, "")) || strings.Contains(got, first) || strings.Contains(got, second) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestJSONStaysJSON(t *testing.T) {
	r := New(Secret{Name: "PIN", Value: "1234"}, Secret{Name: "KEY", Value: "a\"b\nc"})
	const given = `{"n":1234,"1234":["x1234","a\"b\nc","\\"]}`
	const want = `{"n":1234,"[redacted:PIN]":["x[redacted:PIN]","[redacted:KEY]","\\"]}`
	got := r.JSON([]byte(given))
	t.Setenv("PIN", "1234")
	t.Setenv("KEY", "a\"b\nc")
	if back, err := New().RestoreJSON(got, r.NamesIn([]byte(given))); string(got) != want || string(back) != given {
		t.Errorf("got %s, and back %s, %v", got, back, err)
	}
}

func TestRedactingTwiceDoesNoHarm(t *testing.T) {
	r := New(Secret{Name: "COLOUR", Value: "red"})
	if got := r.Text(r.Text("a red car")); got != "a [redacted:COLOUR] car" {
		t.Errorf("got %q", got)
	}
}
