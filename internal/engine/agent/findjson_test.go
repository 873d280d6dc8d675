package agent

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flow/flow/internal/lang/value"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may give another
	m.Run()
}

type report struct {
	Summary string   `json:"summary"`
	Parts   []report `json:"parts,omitempty"`
}

var reportType = value.Type{Kind: value.Object, Fields: []value.Field{{Name: "summary"}}}

// prose makes sentences with brackets and quotation marks that need not pair up.
func prose(pieces ...string) *rapid.Generator[string] {
	pieces = append(pieces, "word", "[0, n)", "(0, 1]", "[1, 2", "[[", `["a",`, `{"key":`, "x[0]", "{}", ":(", "\n")
	return rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(words []string) string {
		return strings.Join(words, " ") + " and so on."
	})
}

// reports makes answers whose parts look like answers too.
func reports() *rapid.Generator[string] {
	summary := rapid.StringOf(rapid.SampledFrom([]rune("a []{}()\"\\`,:\n")))
	return rapid.Custom(func(t *rapid.T) string {
		r := report{Summary: summary.Draw(t, "summary"), Parts: []report{{Summary: "one"}, {Summary: "two"}}}
		encoded, _ := json.MarshalIndent(r, "", "  ")
		if rapid.Bool().Draw(t, "compact") {
			encoded, _ = json.Marshal(r)
		}
		return string(encoded)
	})
}

func TestAnswerIsFoundAfterAnyProse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		answer := reports().Draw(t, "answer")
		fenced := prose(`5"`, `["`, `{"`, "]", "}").Draw(t, "before") + "\n```json\n" + answer + "\n```\n" +
			prose(`5"`, "]", "}").Draw(t, "after")
		inline := prose().Draw(t, "sentence") + " " + answer + " is all."
		for _, text := range []string{fenced, inline} {
			if got := findJSON(text, reportType); string(got) != answer {
				t.Fatalf("found %q in %q", got, text)
			}
		}
	})
}

func TestPartOfABrokenAnswerIsNotTaken(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		answer := reports().Draw(t, "answer")
		if rapid.Bool().Draw(t, "spoilt") {
			answer = strings.Replace(answer, `"parts"`, `oops, "parts"`, 1)
		}
		text := prose().Draw(t, "before") + "\n```json\n" + answer[:rapid.IntRange(1, len(answer)-1).Draw(t, "cut")]
		if got := findJSON(text, reportType); json.Valid(got) && namesField(string(got), reportType) {
			t.Fatalf("found %q in %q", got, text)
		}
	})
}

// A search that read on from each of these brackets would outlast the test's time limit.
func TestAnswerIsFoundAfterManyUnclosedBrackets(t *testing.T) {
	const answer = `{"summary": "fixed"}`
	for _, piece := range []string{"[1 x ", "[", `{"a":`, `["`, `{"a": x, "b": `} {
		text := strings.Repeat(piece, 1<<21/len(piece)) + " and so on.\n" + answer
		if got := findJSON(text, reportType); string(got) != answer {
			t.Errorf("after %q, found %.80q", piece, got)
		}
	}
}
