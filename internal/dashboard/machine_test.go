package dashboard_test

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"html"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/testing/flowtest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may give another
	os.Exit(flowtest.Main(m, "internal/testing/flowtest/flow-plugin-preview-swatch",
		"internal/testing/flowtest/flow-plugin-penny"))
}

// A machine is a project and a history, on which the real flow runs.
type machine struct {
	t         testing.TB
	dir, runs string
	env       []string
	history   host.History
}

func newMachine(t testing.TB) *machine {
	m := &machine{t: t, dir: t.TempDir(), runs: t.TempDir(), env: []string{"PATH=/usr/bin:/bin", "HOME=" + t.TempDir()}}
	var err error
	m.history, err = host.OpenHistory(m.runs)
	check(t, err)
	return m
}

// command prepares a flow that is killed when the test ends.
func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.t.Context(), "flow", append(args, "--runs-dir", m.runs)...)
	cmd.Dir, cmd.Env = m.dir, append([]string{"FLOW_PLUGIN_PATH=" + flowtest.Bin()}, m.env...)
	m.t.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}

// spawn starts flow run, and returns the id of the machine's one run.
func (m *machine) spawn(workflow string) (id string, process *os.Process) {
	m.t.Helper()
	write(m.t, filepath.Join(m.dir, "w.hcl"), []byte(workflow))
	cmd := m.command("run", "w.hcl")
	cmd.Stderr = m.t.Output()
	check(m.t, cmd.Start())
	var runs []event.Summary
	if !flowtest.Eventually(func() bool { runs, _, _ = m.history.List(""); return len(runs) == 1 }) {
		m.t.Fatal("the run has not started")
	}
	m.stopAtEnd(runs[0].ID)
	return runs[0].ID, cmd.Process
}

// start runs a workflow in the test's process, where it can have an id of the test's choice.
func (m *machine) start(id, workflow string, options host.Options) *host.Run {
	m.t.Helper()
	write(m.t, filepath.Join(m.dir, "w.hcl"), []byte(workflow))
	w, err := host.Load(filepath.Join(m.dir, "w.hcl"))
	check(m.t, err)
	options.RunsDir = m.runs
	run, err := host.Start(m.t.Context(), w, host.StartOptions{ID: id, Dir: m.dir, Options: options})
	check(m.t, err)
	m.stopAtEnd(id)
	return run
}

// stopAtEnd leaves no run going, whichever process has it by then.
func (m *machine) stopAtEnd(id string) {
	m.t.Cleanup(func() {
		_, _ = host.Stop(context.Background(), id, host.StopOptions{Options: host.Options{RunsDir: m.runs}, Now: true})
	})
}

// run takes a workflow as far as it goes alone.
func (m *machine) run(id, workflow string, want event.Status) {
	m.t.Helper()
	if got, err := m.start(id, workflow, host.Options{}).Wait(); err != nil || got.Status != want {
		m.t.Fatalf("run %s is %s, want %s: %s, %v", id, got.Status, want, got.Error, err)
	}
}

func (m *machine) await(id string, status event.Status, stage string) {
	m.t.Helper()
	var got event.Summary
	if !flowtest.Eventually(func() bool {
		got, _ = m.history.Summary(id)
		return got.Status == status && got.Stage == stage
	}) {
		m.t.Fatalf("run %s is %s in %q, want %s in %q: %s", id, got.Status, got.Stage, status, stage, got.Error)
	}
}

// inRepository makes the project a Git repository, with a commit of some files, which are names and contents in turn.
func (m *machine) inRepository(files ...string) *machine {
	m.t.Helper()
	for file := range slices.Chunk(append(files, ".gitignore", "*.hcl\n"), 2) {
		write(m.t, filepath.Join(m.dir, file[0]), []byte(file[1]))
	}
	git := exec.Command("sh", "-ec", "git init -q; git add .; git -c user.name=t -c user.email=t@t commit -qm first")
	git.Dir, git.Env = m.dir, m.env
	check(m.t, git.Run())
	return m
}

// scripted is an agent that runs a script, with more attributes.
func scripted(name, script, more string) string {
	return fmt.Sprintf(`agent %q {
  runtime = "command"
  access  = "full"
  prompt  = "Work."
  options { run = ["sh", "-ec", %q] }
  %s
}
`, name, script, more)
}

// held is a stage that lasts until it is released.
func held(name string) string {
	return `code "` + name + `" { script = "until [ -e ` + name + `.go ]; do sleep 0.05; done" }` + "\n"
}

func (m *machine) release(stage string) { write(m.t, filepath.Join(m.dir, stage+".go"), nil) }

// A server is a process of flow ui.
type server struct {
	t                testing.TB
	cmd              *exec.Cmd
	link, url, token string // url has no slash at its end
}

func (m *machine) dashboard(flags ...string) server {
	m.t.Helper()
	d := server{t: m.t, cmd: m.command(append([]string{"ui"}, flags...)...)}
	d.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // as a shell starts it
	stdout, err := d.cmd.StdoutPipe()
	check(m.t, err)
	check(m.t, d.cmd.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	check(m.t, err)
	d.link = strings.TrimSpace(line)
	d.url, d.token, _ = strings.Cut(d.link, "/?token=")
	return d
}

// interrupt does what Ctrl-C does.
func (d server) interrupt() {
	d.t.Helper()
	check(d.t, syscall.Kill(-d.cmd.Process.Pid, syscall.SIGINT))
	check(d.t, d.cmd.Wait())
}

// get asks as a browser does that goes to a page.
func (d server) get(path string) answer {
	d.t.Helper()
	return get(d.t, d.url+path, "Authorization", "Bearer "+d.token, "Sec-Fetch-Mode", "navigate")
}

func (d server) post(path, form string) answer {
	d.t.Helper()
	return send(d.t, http.MethodPost, d.url+path, form, "Authorization", "Bearer "+d.token)
}

// shown is the body without the styles and scripts of a page.
func (a answer) shown() string {
	_, shown, isPage := strings.Cut(a.body, "<main>")
	if shown, _, _ = strings.Cut(shown, "</main>"); !isPage {
		return a.body
	}
	return shown
}

// expect checks the status, and that the body has some texts.
func (a answer) expect(t testing.TB, status int, texts ...string) answer {
	t.Helper()
	if a.status != status {
		t.Errorf("%s: got status %d, want %d: %.2000s", a.request, a.status, status, a.shown())
	}
	for _, text := range texts {
		if !strings.Contains(a.shown(), text) {
			t.Errorf("%s: there is no %q in %.4000s", a.request, text, strings.Join(strings.Fields(a.shown()), " "))
		}
	}
	return a
}

func (a answer) lacks(t testing.TB, texts ...string) answer {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(a.shown(), text) {
			t.Errorf("%s: the page has %q", a.request, text)
		}
	}
	return a
}

// all returns what the one group of a pattern matches, each time, with spaces between.
func (a answer) all(pattern string) string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(a.shown(), -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return strings.Join(found, " ")
}

func (a answer) expectAll(t testing.TB, pattern, want string) {
	t.Helper()
	if got := a.all(pattern); got != want {
		t.Errorf("%s: %s gives %q, want %q", a.request, pattern, got, want)
	}
}

// question returns the form's field that names the run's open question.
func (d server) question(id string) string {
	return "question=" + d.get("/runs/"+id).all(`name="question" value="(\d+)"`)
}
