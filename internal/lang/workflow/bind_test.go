package workflow_test

import (
	"strings"
	"testing"

	"github.com/flow/flow/internal/lang/workflow"
)

func TestCheckInputReturnsTheGivenValuesAlone(t *testing.T) {
	w, err := load(t, `workflow "w" {}
input "n" { type = number }
input "word" { default = "usual" }
code "a" {}`)
	if err != nil {
		t.Fatal(err)
	}
	input, err := w.CheckInput(map[string]workflow.Given{"n": workflow.FromText("3")})
	if err != nil || len(input) != 1 || string(input["n"]) != "3" {
		t.Errorf("got %s, %v", input, err)
	}
	_, err = w.CheckInput(map[string]workflow.Given{"n": workflow.FromText("three")})
	if err == nil || !strings.Contains(err.Error(), "Invalid input") {
		t.Errorf("a word passed for a number: %v", err)
	}
}

func TestAStoredRunIsSparedTheChecksOfGatesAndNames(t *testing.T) {
	file := workflow.File{Data: []byte(`workflow "w" {}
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
	w, err := workflow.Restore(&workflow.Snapshot{
		Path: "/w.hcl", Files: map[string]workflow.File{"/w.hcl": file}, Listings: map[string][]string{},
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, check := range []string{"", "make || true"} {
		if _, err := w.Bind(map[string]workflow.Given{"check": workflow.FromText(check)}); err != nil {
			t.Error(err)
		}
	}
}
