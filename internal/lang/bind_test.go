package lang_test

import (
	"strings"
	"testing"

	"github.com/flow/flow/internal/lang"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

func TestCheckInputReturnsTheGivenValuesAlone(t *testing.T) {
	w, err := load(t, `workflow "w" {}
input "n" { type = number }
input "word" { default = "usual" }
code "a" {}`)
	if err != nil {
		t.Fatal(err)
	}
	input, err := w.CheckInput(map[string]eval.Given{"n": eval.FromText("3")})
	if err != nil || len(input) != 1 || string(input["n"]) != "3" {
		t.Errorf("got %s, %v", input, err)
	}
	_, err = w.CheckInput(map[string]eval.Given{"n": eval.FromText("three")})
	if err == nil || !strings.Contains(err.Error(), "Invalid input") {
		t.Errorf("a word passed for a number: %v", err)
	}
}

func TestAStoredRunIsSparedTheChecksOfGatesAndNames(t *testing.T) {
	file := config.File{Data: []byte(`workflow "w" {}
input "check" {}
agent "a" {
  runtime = "command"
  access  = "full"
  prompt  = "Measure it."
  output  = object({ größe = number })
}
gate "b" { script = "make | tee log" }
gate "c" { run = ["sh", "-c", input.check] }
gate "d" { accept = fileexists("done") }`)}
	w, err := lang.Restore(&eval.Snapshot{
		Path: "/w.hcl", Files: map[string]config.File{"/w.hcl": file}, Listings: map[string][]string{},
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, check := range []string{"", "make || true"} {
		if _, err := w.Bind(map[string]eval.Given{"check": eval.FromText(check)}); err != nil {
			t.Error(err)
		}
	}
}
