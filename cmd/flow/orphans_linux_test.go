package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/flow/flow/internal/testing/flowtest"
)

const escaping = `workflow "w" {}
code "a" { script = "if [ -e hang ]; then exec sh escapes.sh; fi" }`

// crash starts a run that hangs in escapes, and kills flow and all that stands between it and the command at once.
func crash(t *testing.T, workflow string) *trial {
	t.Helper()
	tr := newTrial(t, "", workflow)
	tr.write("inner.hcl", escaping)
	tr.write("escapes.sh", escapes)
	tr.write("hang", "")
	tr.start()
	tr.awaitReady()
	killTogether(append(tr.ancestors(), tr.flow.Process.Pid))
	_ = tr.flow.Wait()
	_ = os.Remove(filepath.Join(tr.dir, "hang"))
	tr.killLater()
	return tr
}

// killTogether stops the processes first, so that none sees another die.
func killTogether(pids []int) {
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, pid := range pids {
			_ = syscall.Kill(pid, signal)
		}
	}
}

// killLater ends the processes in the file "pids" after the test, by handles that cannot come to mean others.
func (tr *trial) killLater() {
	for _, pid := range tr.pids("pids") {
		process, _ := os.FindProcess(pid)
		tr.Cleanup(func() { _ = process.Kill() })
	}
}

// then runs another flow command as the same user, and returns its exit code and output.
func (tr *trial) then(args ...string) (int, string) {
	cmd := exec.CommandContext(tr.Context(), "flow", args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = tr.dir, tr.flow.Env, tr.flow.SysProcAttr
	output, err := cmd.CombinedOutput()
	return codeOf(err), string(output)
}

func TestWhatOutlivesFlowAndItsKeeperIsEndedLater(t *testing.T) {
	t.Parallel()
	const nested = `workflow "w" {}
code "a" { run = ["flow", "run", "inner.hcl", "--runs-dir", "inner-runs"] }`
	const agent = `workflow "w" {}
agent "a" {
  runtime = "command"
  access  = "full"
  prompt  = "Go."
  options { run = ["sh", "escapes.sh"] }
}`
	for name, c := range map[string]struct{ workflow, command string }{
		"resume":           {escaping, "resume last"},
		"stop":             {escaping, "stop last"},
		"agent":            {agent, "stop last"},
		"prune":            {escaping, "prune --keep 0"},
		"the run around":   {nested, "stop last"},
		"the run in a run": {nested, "stop last --runs-dir inner-runs"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr, other := crash(t, c.workflow), crash(t, escaping)
			if code, output := tr.then(strings.Fields(c.command)...); code != 0 {
				t.Errorf("exit code %d\n%s", code, output)
			}
			if slices.ContainsFunc(tr.pids("pids"), flowtest.Alive) {
				t.Errorf("one of %v lives", tr.pids("pids"))
			}
			if left, _ := os.ReadDir(tr.tmp); len(left) > 0 {
				t.Errorf("TMPDIR holds %v", left)
			}
			for _, pid := range other.pids("pids")[:5] { // the sixth is the command itself
				if !flowtest.Alive(pid) {
					t.Errorf("process %d of another run was ended", pid)
				}
			}
		})
	}
}

func TestAProgramIsToldWhenItsKeeperIsKilled(t *testing.T) {
	t.Parallel()
	tr := crash(t, escaping)
	if !flowtest.Eventually(func() bool { return !flowtest.Alive(tr.pids("self")[0]) }) {
		t.Error("it goes on until a resume")
	}
}

func TestAKilledKeeperTakesOnlyItsOwnProcesses(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, "", `workflow "w" {}
parallel "both" {
  code "a" { run = ["sh", "escapes.sh"] }
  code "b" { script = "until [ -e go ]; do sleep 0.05; done; touch finished" }
}`)
	tr.write("escapes.sh", escapes)
	tr.write("hang", "")
	tr.start()
	tr.awaitReady()
	tr.killLater()
	_ = syscall.Kill(tr.ancestors()[0], syscall.SIGKILL)
	if !flowtest.Eventually(func() bool { return !slices.ContainsFunc(tr.pids("pids"), flowtest.Alive) }) {
		t.Errorf("one of %v lives", tr.pids("pids"))
	}
	tr.write("go", "")
	code := codeOf(tr.flow.Wait())
	if _, err := os.Stat(filepath.Join(tr.dir, "finished")); err != nil || code != 1 {
		t.Errorf("exit code %d, and of the other branch: %v\n%s", code, err, &tr.stderr)
	}
}

// Two users without privileges.
const ordinaryUser, anotherUser = 65534, 65533

// newOrdinaryTrial is a trial in which flow is not root, even if the test is.
func newOrdinaryTrial(t *testing.T, workflow string) *trial {
	t.Helper()
	tr := newTrial(t, "", workflow)
	if os.Getuid() != 0 {
		return tr
	}
	err := os.Chmod(flowtest.Bin(), 0o755)
	for _, dir := range []string{filepath.Dir(tr.dir), tr.dir, tr.home, tr.tmp} {
		err = errors.Join(err, os.Chown(dir, ordinaryUser, ordinaryUser))
	}
	if err != nil {
		t.Fatal(err)
	}
	tr.flow.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: ordinaryUser, Gid: ordinaryUser}}
	return tr
}

// newSetuidTrial has a script, stay.sh, that leaves a process of another user's, as sudo would.
func newSetuidTrial(t *testing.T, stages string) *trial {
	t.Helper()
	setpriv, err := os.ReadFile("/usr/bin/setpriv")
	if err != nil || os.Getuid() != 0 {
		t.Skip("only root can make a setuid program, and this one is a copy of setpriv")
	}
	tr := newOrdinaryTrial(t, "workflow \"w\" {}\n"+stages)
	become := filepath.Join(tr.dir, "become")
	if err := errors.Join(os.WriteFile(become, setpriv, 0o755), os.Chown(become, anotherUser, anotherUser),
		os.Chmod(become, 0o755|os.ModeSetuid)); err != nil {
		t.Fatal(err)
	}
	tr.write("stay.sh", fmt.Sprintf(`./become --reuid %d sleep 600 &
until grep -q sleep /proc/$!/comm; do sleep 0.05; done
echo $! > pids; echo $$ > self; touch ready; echo done`, anotherUser))
	return tr
}

func (tr *trial) wantSurvivorNamed(output string) {
	tr.Helper()
	if name := fmt.Sprintf(`cannot end: %d "sleep"`, tr.pids("pids")[0]); !strings.Contains(output, name) {
		tr.Errorf("%s is not in:\n%s", name, output)
	}
}

func TestAStageNamesAProcessThatCannotBeEnded(t *testing.T) {
	t.Parallel()
	const hangs = `script = "sh stay.sh; sleep 600"`
	const service = "service \"s\" {\n" + hangs + "\nready = [\"test\", \"-e\", \"ready\"]\n}\n"
	for name, stages := range map[string]string{
		"code":                    `code "a" { run = ["sh", "stay.sh"] }`,
		"timeout":                 "code \"a\" {\n" + hangs + "\ntimeout = \"5s\"\n}",
		"signal":                  `code "a" { ` + hangs + ` }`,
		"service":                 service + `code "a" { with = ["s"] }`,
		"service, between stages": service + `code "a" { with = ["s"] }` + "\n" + `code "b" {}`,
		"agent": `agent "a" {
  runtime = "command"
  access  = "full"
  prompt  = "Go."
  options { run = ["sh", "stay.sh"] }
}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr := newSetuidTrial(t, stages)
			tr.start()
			tr.awaitReady()
			tr.killLater()
			if name == "signal" {
				_ = tr.flow.Process.Signal(syscall.SIGINT)
			}
			if tr.flow.Wait() == nil {
				t.Error("the run succeeded")
			}
			tr.wantSurvivorNamed(tr.stderr.String())
		})
	}
}

func TestAResumeNamesAProcessThatCannotBeEnded(t *testing.T) {
	t.Parallel()
	tr := newSetuidTrial(t, `code "a" { script = "[ -e ready ] || { sh stay.sh; sleep 600; }" }`)
	tr.start()
	tr.awaitReady()
	tr.killLater()
	_ = tr.flow.Process.Kill()
	_ = tr.flow.Wait()

	code, output := tr.then("resume", "last")
	if tr.wantSurvivorNamed(output); code == 0 {
		t.Error("the run went on beside it")
	}
	code, output = tr.then("stop", "last")
	if tr.wantSurvivorNamed(output); code != 0 {
		t.Errorf("the run could not be stopped: exit code %d", code)
	}
	_ = syscall.Kill(tr.pids("pids")[0], syscall.SIGKILL)
	if code, output := tr.then("resume", "last"); code != 0 {
		t.Errorf("exit code %d once it had ended\n%s", code, output)
	}
}
