package value_test

import (
	"flag"
	"os"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/flow/flow/internal/lang/value"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may give another
	_ = flag.Set("rapid.checks", "2000")
	os.Exit(m.Run())
}

// awkward draws text full of what NFC changes, stray bytes, and the stand-ins for both.
var awkward = rapid.Custom(func(t *rapid.T) (text string) {
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"e", "é", "\u0301", "\u0323", "\u212b", "\uf900", "\U0002f800", "\u1100", "\u1161", "\u11a8", "\u0344", "\ufffd",
		"\xff", "\xcc", "\xf1", "\U00040301", "\U0010ffe9", "\x00", "<", "\u0338",
	}))
	for _, piece := range rapid.SliceOf(pieces).Draw(t, "pieces") {
		text += piece
	}
	return text
})

func TestTextComesBackUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := awkward.Draw(t, "a"), awkward.Draw(t, "b")
		joined := cty.StringVal(value.Text(a).AsString() + value.Text(b).AsString()) // as a template does
		if got := value.Bytes(joined); got != a+b {
			t.Fatalf("got %+q, want %+q", got, a+b)
		}
		stored, err := value.ToJSON(joined)
		if err != nil {
			t.Fatal(err)
		}
		if back, err := value.FromJSON(stored); err != nil || value.Bytes(back) != a+b {
			t.Fatalf("through %s: %#v, %v", stored, back, err)
		}
	})
}

func TestOrdinaryTextEqualsItsLiteral(t *testing.T) {
	for _, text := range []string{"plain", "café", "हिन्दी", "한국어", "🙂\ufe0f"} {
		if !value.Text(text).RawEquals(cty.StringVal(text)) {
			t.Errorf("%q was altered", text)
		}
	}
}

func TestFit(t *testing.T) {
	const review = `object({ verdict = enum("yes", "no"), n = optional(number, 1), notes = optional(list(string)) })`
	for _, test := range []struct {
		of, given  string
		strictness value.Strictness
		want       string
	}{
		{review, `{"verdict": "yes", "n": null}`, value.AsAnswer, `{"n":1,"notes":null,"verdict":"yes"}`},
		{review, `{"verdict": "YES"}`, value.AsAnswer, `verdict: expected one of "yes", "no", got the string "YES"`},
		{review, `{"verdict": null}`, value.AsAnswer, `verdict: expected one of "yes", "no", got null`},
		{review, `{"notes": ["a", 2]}`, value.AsAnswer,
			`verdict: missing; expected one of "yes", "no"; notes[1]: expected a string, got a number`},
		{review, `{"verdict": "no", "x": 1}`, value.AsAnswer, `x: unknown key; the keys are verdict, n, notes`},
		{review, `{"verdict": "no", "x": 1}`, value.AsOutput, `{"n":1,"notes":null,"verdict":"no"}`},
		{`bool`, `"true"`, value.AsOutput, `expected a bool, got the string "true"`},
		{`map(number)`, `{"a": "2"}`, value.AsInput, `{"a":2}`},
		{`list(any)`, `[1, "a", {}]`, value.AsAnswer, `[1,"a",{}]`},
		{`number`, `0.1234567890123456789012`, value.AsAnswer, `0.1234567890123456789012`},
		{`number`, `1e10000000`, value.AsAnswer, `not JSON: the number 1e10000000 is past the limit of 400 digits`},
		{`number`, `"Inf"`, value.AsInput, `expected a number, got the string "Inf"`},
		{`number`, `1 2`, value.AsOutput, `not JSON: more text follows the first JSON value`},
	} {
		of, err := value.ParseType(test.of)
		if err != nil {
			t.Fatal(err)
		}
		var got []byte
		v, err := of.FromJSON([]byte(test.given), test.strictness)
		if err == nil {
			got, err = value.ToJSON(v)
		}
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != test.want {
			t.Errorf("%s as %s:\n got %s\nwant %s", test.given, test.of, got, test.want)
		}
	}
}

func TestSchemaKeepsTheOrderOfFields(t *testing.T) {
	of, err := value.ParseType(`object({ why = list(string), counts = optional(map(bool)), a = enum("x") })`)
	want := `{"type":"object","properties":{"why":{"type":"array","items":{"type":"string"}},` +
		`"counts":{"type":"object","additionalProperties":{"type":"boolean"}},"a":{"type":"string","enum":["x"]}},` +
		`"required":["why","a"],"additionalProperties":false}`
	if got := string(of.Schema()); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}
