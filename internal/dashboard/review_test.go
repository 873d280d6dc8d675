package dashboard_test

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

const changedPaths = `class="patch" id="[^"]*" data-path="([^"]*)"`

func TestChangesAreShown(t *testing.T) {
	m := newMachine(t).inRepository("old name", strings.Repeat("same\n", 9), "gone", "bye\n", "run.sh", "true\n")
	m.run("mend", `workflow "w" {}
`+scripted("write", `test -e '<a>' || touch check; echo '<b>' > '<a>'; echo done`, `protect = ["check"]`)+
		scripted("tidy", `mv 'old name' 'né "w"'; rm gone; chmod +x run.sh; printf '\0' > bin; echo 1 > check; echo ok`, "")+
		`gate "person" { ask = "Good?" }`, event.Waiting)
	d := m.dashboard()
	page := d.get("/runs/mend").expect(t, http.StatusOK, "6 files changed", "<code>&lt;b&gt;</code>", "was old name",
		"now executable", "binary", "put back 1 protected file that write changed: check (correction 1 of 2)")
	page.expectAll(t, changedPaths, `check <a> bin gone né "w" run.sh`)
	page.expectAll(t, `(\w+)</span><b class="protected"`, "check check") // in the list, and above its lines
	d.get("/runs/mend/changes?stage=write&visit=1").expectAll(t, changedPaths, "<a>")
	d.get("/runs/mend/changes?stage=absent").expect(t, http.StatusOK, "cannot be shown", "has no checkpoints")
	d.get("/runs/mend/changes/absent").expect(t, http.StatusNotFound)

	write(t, filepath.Join(m.dir, "check"), []byte("mine\n"))
	d.post("/runs/mend/undo", "").expect(t, http.StatusConflict, "check", "overwrite your changes")
	d.post("/runs/mend/undo", "force=on").expect(t, http.StatusOK, "Changed 7 files")
	d.get("/").expect(t, http.StatusOK, "waiting, undone")
	d.get("/runs/mend").expect(t, http.StatusOK, "flow undo mend --redo", "flow undo took the run").lacks(t, "Approve")
	d.post("/runs/mend/redo", "").expect(t, http.StatusOK)
	if content, _ := os.ReadFile(filepath.Join(m.dir, "check")); string(content) != "mine\n" {
		t.Errorf("after the redo, the file has %q", content)
	}
}

func TestAQuestionShowsItsOwnCheckout(t *testing.T) {
	m := newMachine(t).inRepository()
	write(t, filepath.Join(m.dir, "inner.hcl"), []byte(`workflow "inner" {}
worktree "tree" {}
`+scripted("write", `touch "$(echo "$FLOW_STAGE" | tr -dc 0-9).txt"; echo done`, "")+`gate "person" { ask = "Good?" }`))
	m.run("each", `workflow "w" {}
`+scripted("first", "touch mine.txt; echo done", "")+`subflow "part" {
  source       = "inner.hcl"
  for_each     = [0, 1]
  max_parallel = 1
}
gate "last" { ask = "All good?" }`, event.Waiting)
	d := m.dashboard()
	for _, item := range []string{"0", "1"} {
		m.await("each", event.Waiting, "part["+item+"].person")
		d.get("/runs/each").expectAll(t, changedPaths, item+".txt")
		summary, err := m.history.Summary("each")
		if check(t, err); summary.Changes.Files[0].Path != item+".txt" {
			t.Errorf("the summary has the changes %v", summary.Changes)
		}
		d.post("/runs/each/approve", d.question("each")).expect(t, http.StatusOK)
	}
	m.await("each", event.Waiting, "last")
	d.get("/runs/each").expect(t, http.StatusOK, "other checkouts", ">part[1].write</a>").
		expectAll(t, changedPaths, "mine.txt")
	d.get("/runs/each/changes?stage="+url.QueryEscape("part[1].write")).expectAll(t, changedPaths, "1.txt")
}

func TestOutputReadsAsItWasPrinted(t *testing.T) {
	const secret = "made-up-secret-of-some-length"
	t.Setenv("DEPLOY_TOKEN", secret)
	m := newMachine(t)
	const text = `<<-TEXT
    **Ship** ${stage.name.stdout}?

    ${stage.say.text}
    %{ if stage.diff.ok }${stage.diff.stdout}%{ endif }
    - the *end*
  TEXT`
	m.run("w", `workflow "w" {
  present = `+text+`
}
code "name" { script = "echo __init__ $DEPLOY_TOKEN" }
code "diff" { script = "printf '%s\\n' '-old *a*' '+new <b>'" }
`+scripted("say", "echo '# The plan'", "")+`gate "person" {
  ask = `+text+`
}`, event.Waiting)
	d := m.dashboard()
	want := []string{
		`<strong>Ship</strong> <span class="printed">__init__ [redacted:DEPLOY_TOKEN]</span>`, "<h1>The plan</h1>",
		"<samp>-old *a*\n+new &lt;b&gt;</samp>", "<li>the <em>end</em></li>",
	}
	d.get("/runs/w").expect(t, http.StatusOK, want...).lacks(t, secret)
	_, err := host.Answer(t.Context(), "w", event.Verdict{Approved: true}, host.Options{RunsDir: m.runs})
	check(t, err)
	m.await("w", event.Succeeded, "")
	result, _, _ := strings.Cut(d.get("/runs/w").shown(), "Timeline")
	answer{body: result}.expect(t, 0, want...)
}

func TestARejectionSaysWhereItLeads(t *testing.T) {
	m := newMachine(t)
	m.run("final", twoQuestions, event.Waiting)
	m.run("back", `workflow "w" {}
code "work" {}
gate "person" {
  ask     = "Good?"
  back_to = "work"
  max     = 1
}`, event.Waiting)
	d := m.dashboard()
	d.get("/runs/back").expect(t, http.StatusOK, "What should change?", "A rejection goes to <b>work</b>")
	blank := d.question("back") + "&comment=" + url.QueryEscape(`{"path": "a", "line": 1, "text": " "}`)
	d.post("/runs/back/reject", blank).expect(t, http.StatusConflict, "say what should change")
	d.post("/runs/back/reject", blank+"&comment=words").expect(t, http.StatusConflict, "a comment is JSON")

	d.get("/runs/final").expect(t, http.StatusOK, "Reject and fail").lacks(t, "What should change?")
	d.post("/runs/final/reject", d.question("final")).expect(t, http.StatusOK)
	m.await("final", event.Failed, "first")
}

func TestADoubleClickAnswersOnce(t *testing.T) {
	m := newMachine(t)
	m.run("two", twoQuestions, event.Waiting)
	d := m.dashboard()
	question, replies := d.question("two"), make([]string, 2)
	var clicks sync.WaitGroup
	for i := range replies {
		clicks.Go(func() {
			replies[i] = send(t, http.MethodPost, d.url+"/runs/two/approve", question,
				"Authorization", "Bearer "+d.token, "Origin", d.url).body
		})
	}
	clicks.Wait()
	if slices.Sort(replies); replies[0] != "" || !strings.Contains(replies[1], "just after the last answer") {
		t.Errorf("the replies are %q", replies)
	}
	m.await("two", event.Waiting, "second")
}
