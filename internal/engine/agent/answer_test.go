package agent

import (
	"strings"
	"testing"

	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/sdk"
)

func TestCheckAnswer(t *testing.T) {
	const count = `object({ n = number })`
	for name, test := range map[string]struct {
		of, text, output string
		want             string
	}{
		"bare":                {of: count, text: ` {"n": 1} `, want: `{"n":1}`},
		"in a fence":          {of: count, text: "Done:\n```json\n{\"n\": 1}\n```\nBye.", want: `{"n":1}`},
		"among braces":        {of: count, text: `func f() { x[1] } gives {"n": 1}, unlike {} or [2].`, want: `{"n":1}`},
		"corrected":           {of: count, text: `{"n": 1}, or rather {"n": 2}`, want: `{"n":2}`},
		"spoilt afterwards":   {of: count, text: `{"n": 1}, or rather {"n": "2"}`, want: `n: expected a number`},
		"cut short":           {of: count, text: `{"a": {"n": 1}, "b": `, want: `not JSON`},
		"broken afterwards":   {of: count, text: `Draft: {"n": 1}. Final: {"n": 2,}`, want: `not JSON`},
		"after an interval":   {of: count, text: "It covers [0, n).\n```json\n{\"n\": 1}\n```", want: `{"n":1}`},
		"between intervals":   {of: `list(number)`, text: `Of [0, n) or (0, 1] take [7], not [8, 9).`, want: `[7]`},
		"after a half key":    {of: count, text: "It began `{\"n\": ` and broke. So: {\"n\": 1}", want: `{"n":1}`},
		"in a broken one":     {of: count, text: `{"a": oops, "b": {"n": 1}}`, want: `not JSON`},
		"in a broken string":  {of: count, text: `{"n": "as "x" in {"n": 1} is"}`, want: `not JSON`},
		"broken and cut":      {of: count, text: `{"a": oops, "b": [{"n": 1}], "c": {"n": 2}, "d`, want: `not JSON`},
		"unclosed afterwards": {of: `list(number)`, text: "```\n[1]\n```\nNo:\n```\n[2,\n```", want: `not JSON`},
		"a key twice":         {of: count, text: `{"n": 1, "n": 2}`, want: `same key twice`},
		"Go, not a list":      {of: `list(string)`, text: "It returns []byte.\n- [ ] check x[0]", want: `holds no JSON`},
		"fence over prose":    {of: `list(number)`, text: "```\n[7]\n```\nSee [1] on []byte.", want: `[7]`},
		"nothing found":       {of: `list(string)`, text: "All is well:\n```json\n[]\n```", want: `[]`},
		"inside another":      {of: count, text: `{"a": {"n": 1}}`, want: `n: missing`},
		"structured wins":     {of: count, text: `{"n": 1}`, output: `{"n": "1"}`, want: `n: expected a number`},
		"wrapped list":        {of: `list(number)`, output: `{"value": [1]}`, want: `[1]`},
		"wrapped in text":     {of: `map(number)`, text: `Here: {"value": {"a": 1}}`, want: `{"a":1}`},
		"list in text":        {of: `list(number)`, text: `Here: [1, 2].`, want: `[1,2]`},
		"number in prose":     {of: `number`, text: `About 3, I think.`, want: `holds no JSON`},
		"number in a fence":   {of: `number`, text: "It is\n```json\n3\n```", want: `3`},
	} {
		of, err := value.ParseType(test.of)
		if err != nil {
			t.Fatal(err)
		}
		answer := sdk.Answer{Text: test.text, Output: []byte(test.output)}
		got, problems := checkAnswer(answer, of, sdk.Capabilities{TypedOutput: true})
		if string(got) != test.want && (got != nil || !strings.Contains(strings.Join(problems, ";"), test.want)) {
			t.Errorf("%s: got %s %q, want %s", name, got, problems, test.want)
		}
	}
}
