package dashboard_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/host/event"
)

func testTellAndFork(t *testing.T, b tab) {
	m := newMachine(t).inRepository()
	id, _ := m.spawn(`workflow "greet" { present = stage.say.text }
input "name" { default = "Zoë" }
input "kept" { default = "\na\r\nb" }
` + held("first") + `agent "say" {
  runtime = "command"
  access  = "full"
  prompt  = "Greet ${input.name}."
  options { run = ["sh", "-c", "tee request.txt"] }
}
gate "person" {
  ask     = "Good?"
  back_to = "say"
  max     = 0
}`)
	d := m.dashboard()
	b.open(d, "/runs/"+id)
	b.keys("#tell textarea", "Be brief.")
	b.press("Tell")
	b.awaitIn("#unheard", "Be brief.")
	b.awaitAll("#tell textarea", "e.value", "")
	m.release("first")
	b.awaitIn(".decision", "No correction is left")
	b.awaitIn(`[data-path="request.txt"]`, "Greet Zoë.", "Be brief.")

	b.keys("[name=feedback]", "Louder.")
	b.press("Reject")
	b.awaitIn("#resume", "Failed in person")
	b.keys("#resume textarea", "And kinder.")
	b.press("Resume")
	b.awaitIn(`[data-path="request.txt"]`, "Louder.", "And kinder.")

	b.eval(`document.querySelector(".visit:nth-child(n+2) a[href*=fork]").click()`)
	b.awaitAll("#fork [name=from]", "e.value", "say@1")
	b.eval(`document.querySelector("[name='input.name']").value = "Ann"`)
	b.press("Start the fork")
	b.awaitIn("#relatives", "a fork of "+id+" at say@1")
	b.awaitIn(`[data-path="request.txt"]`, "Greet Ann.")
	first, err := m.history.Summary(id)
	check(t, err)
	m.stopAtEnd(first.Forks[0])
	m.await(first.Forks[0], event.Waiting, "person")
	b.awaitIn("#visits", "with new input: name", "from the first run")
	if fork, _ := m.history.Summary(first.Forks[0]); fmt.Sprint(fork.ForkOf.Input) != "[name]" {
		t.Errorf("the fork has new values for %v", fork.ForkOf.Input)
	}
	if content, _ := os.ReadFile(filepath.Join(m.dir, "request.txt")); strings.Contains(string(content), "Ann") {
		t.Error("the fork has changed the first run's file")
	}
	d.get("/runs/"+id).expect(t, http.StatusOK, "forked as", first.Forks[0])
	later := strings.Split(d.post("/runs/"+id+"/fork", "from=person@2").header.Get("Location"), "/runs/")[1]
	m.stopAtEnd(later)
	m.await(later, event.Waiting, "person")
	d.get("/runs/"+later).expectAll(t, changedPaths, "first.go request.txt")
	d.get("/runs/"+later+"/changes?stage=say&visit=1").expect(t, http.StatusOK, "Be brief.")
	d.post("/runs/"+id+"/fork", "from=absent@1").expect(t, http.StatusConflict, "cannot be forked from")
	d.post("/runs/"+id+"/tell", "feedback=+").expect(t, http.StatusConflict, "the message is blank")
}
