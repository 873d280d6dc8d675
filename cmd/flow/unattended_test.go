package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/flow/flow/internal/testing/flowtest"
)

// A desk is a user's home, which is also where they work, with a workflow in w.hcl.
type desk struct {
	*testing.T
	dir string
	env []string
}

func newDesk(t *testing.T, workflow string) desk {
	t.Parallel()
	dir := t.TempDir()
	d := desk{t, dir, []string{
		"HOME=" + dir, "PATH=" + dir + ":" + flowtest.Bin() + ":/usr/bin:/bin", "FLOW_PLUGIN_PATH=" + flowtest.Bin(),
	}}
	d.write("w.hcl", workflow)
	return d
}

func (d desk) write(name, text string) {
	if err := os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o755); err != nil {
		d.Fatal(err)
	}
}

func (d desk) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(d.dir, name))
	return string(text)
}

func (d desk) shell(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env = d.dir, d.env
	return cmd
}

func TestADetachedRunOutlivesItsTerminal(t *testing.T) {
	d := newDesk(t, `workflow "w" {}
code "work" { script = "until [ -e go ]; do sleep 0.05; done" }
gate "person" { ask = "Good?" }`)
	login := d.shell("flow run w.hcl --detach > id; touch returned; exec sleep 600")
	terminal, err := pty.Start(login)
	if err != nil {
		t.Fatal(err)
	}
	flowtest.Eventually(func() bool { _, err := os.Stat(filepath.Join(d.dir, "returned")); return err == nil })
	terminal.Close()
	if code := codeOf(login.Wait()); code != 129 {
		t.Errorf("the shell has ended with %d, and not by the hangup", code)
	}
	screen, code := onTerminalIn(t, d.dir, d.env, []string{"work", "\x03"}, "watch", strings.TrimSpace(d.read("id")))
	if code != 130 || !strings.Contains(screen, "the run goes on") {
		t.Errorf("after Ctrl-C, exit code %d\n%s", code, screen)
	}
	d.write("go", "")
	if screen, code := onTerminalIn(t, d.dir, d.env, nil, "watch", "last"); code != 3 {
		t.Errorf("exit code %d\n%s", code, screen)
	}
	if screen, _ := onTerminalIn(t, d.dir, d.env, nil, "watch", "last"); strings.Contains(screen, "\a") {
		t.Error("an old question rings the bell")
	}
}

func TestAQuestionOnATerminalRingsAndNotifiesOnce(t *testing.T) {
	d := newDesk(t, `workflow "w" {}
gate "person" { ask = "Good?" }`)
	// The person answers only once the notification has shown on their terminal, a moment after the question.
	const notify = `echo $FLOW_STATUS >> told; sleep 1; echo called > "$SCREEN"`
	login := d.shell(`SCREEN=$(tty) exec flow run w.hcl --notify '` + notify + `'`)
	screen, code := converse(t, login, []string{"called", "l\n"})
	if told := d.read("told"); code != 3 || strings.Count(screen, "\a") != 1 || told != "waiting\n" {
		t.Errorf("exit code %d, told %q\n%q", code, told, screen)
	}
}

func TestAPauseOnATerminal(t *testing.T) {
	d := newDesk(t, `workflow "w" {}
agent "a" {
  runtime = "penny"
  access  = "full"
  prompt  = "Go."
}`)
	d.write("faults", "rate_limit 1h\n")
	screen, code := onTerminalIn(t, d.dir, d.env, []string{"s left", "\x03"}, "run", "w.hcl")
	if code != 130 || !regexp.MustCompile(`‖ .*a.* 59m\d\ds left.*\n.*paused until`).MatchString(screen) {
		t.Errorf("exit code %d\n%s", code, screen)
	}
}

// TestNotifyRecipes takes its commands from the docs. The desktop is a stand-in that records its arguments.
func TestNotifyRecipes(t *testing.T) {
	const question = `-u "a" $(b) <i>`
	d := newDesk(t, fmt.Sprintf("workflow \"w\" {}\ngate \"person\" { ask = %q }", question))
	d.write("notify-send", "#!/bin/sh\nprintf '[%s]' \"$@\" > got")
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		d.write("got", fmt.Sprintf("%s %s %s %s", r.Method, r.URL, r.Header.Get("Content-Type"), body))
	}))
	defer webhook.Close()
	d.write(".flow-webhook", fmt.Sprintf("url = %q\n", webhook.URL+"/hook"))
	docs, err := os.ReadFile("../../docs/unattended.md")
	if err != nil {
		t.Fatal(err)
	}
	for program, want := range map[string]string{
		"notify-send": `^\[--app-name=flow\]\[Run \w+ of w: waiting: ` + regexp.QuoteMeta(question) + `\]$`,
		"curl":        `^POST /hook application/json \{"id":"\w+","workflow":"w".*"status":"waiting"`,
		"jq":          `^POST /hook application/json \{\s*"text": "Run \w+ of w: waiting: -u \\"a\\" \$\(b\) <i>"`,
	} {
		if d.shell("command -v "+program).Run() != nil {
			t.Logf("%s is not installed, so its recipe is not run", program)
			continue
		}
		d.write("got", "")
		recipe := regexp.MustCompile(`(?m)^export FLOW_NOTIFY='` + program + ` .*$`).Find(docs)
		output, _ := d.shell(string(recipe) + "\nflow run w.hcl").CombinedOutput()
		if got := d.read("got"); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s has sent %q\n%s", recipe, got, output)
		}
	}
}
