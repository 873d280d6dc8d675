package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/flowtest"
	"github.com/flow/flow/internal/testing/standin"
)

func isStopped(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return strings.Contains(string(stat), ") T ")
}

// pressCtrlZ starts flow as a shell starts a job, and suspends it once the file "renders" has this many ids.
func (tr *trial) pressCtrlZ(ids int) {
	tr.flow.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	tr.start()
	hasStarted := func() bool { return len(tr.pids("renders")) >= ids }
	if !flowtest.Eventually(func() bool { return hasStarted() || !flowtest.Alive(tr.flow.Process.Pid) }) || !hasStarted() {
		_ = tr.flow.Process.Kill()
		tr.Fatalf("the work never started: %v\n%s", tr.flow.Wait(), &tr.stderr)
	}
	_ = tr.flow.Process.Signal(syscall.SIGTSTP)
	if !flowtest.Eventually(func() bool { return isStopped(tr.flow.Process.Pid) }) {
		tr.Fatal("flow was not suspended")
	}
}

func (tr *trial) summary() (summary event.Summary) {
	_, output := tr.then("show", "last", "--json")
	if err := json.Unmarshal([]byte(output), &summary); err != nil {
		tr.Fatal(err, output)
	}
	return summary
}

func TestASuspensionCountsAgainstNoTimeout(t *testing.T) {
	t.Parallel()
	var trials sync.WaitGroup // they mostly wait, so they need not take turns
	for _, s := range suspensions() {
		trials.Go(func() {
			t.Run(s.name, func(t *testing.T) {
				tr := s.newTrial(t)
				tr.pressCtrlZ(1)
				time.Sleep(suspensionTimeout + time.Second)
				if status := tr.summary().Status; status != event.Paused {
					t.Errorf("the suspended run is %s", status)
				}
				_ = tr.flow.Process.Signal(syscall.SIGCONT)
				time.Sleep(time.Second) // for a timeout that has run on to strike
				_ = os.Remove(filepath.Join(tr.dir, "hold"))

				code, summary := codeOf(tr.flow.Wait()), tr.summary()
				if code != 0 || summary.PausedMS < suspensionTimeout.Milliseconds() || summary.Calls > 1 {
					t.Errorf("exit code %d after %d calls and a pause of %d ms\n%s",
						code, summary.Calls, summary.PausedMS, &tr.stderr)
				}
			})
		})
	}
	trials.Wait()
}

func TestASuspensionIsNoStall(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, "", `workflow "w" {}
agent "a" {
  runtime      = "penny"
  access       = "full"
  prompt       = "Go."
  idle_timeout = "2s"
  retry { attempts = 0 }
}`)
	tr.write("faults", "think 6s")
	tr.flow.Env = append(tr.flow.Env, "FLOW_PLUGIN_PATH="+flowtest.Bin())
	if err := os.Symlink("trace", filepath.Join(tr.dir, "renders")); err != nil {
		t.Fatal(err)
	}
	tr.pressCtrlZ(1)
	time.Sleep(3 * time.Second)
	_ = tr.flow.Process.Signal(syscall.SIGCONT)
	if err := tr.flow.Wait(); err != nil {
		t.Errorf("%v\n%s", err, &tr.stderr)
	}
}

const strayWork = `workflow "w" {}
service "s" { script = "echo $$ >> renders; exec sleep 600" }
code "a" {
  with    = ["s"]
  timeout = "4s"
  script  = "(setsid env -i sleep 600 & echo $! >> renders); echo $$ >> renders; exec sleep 600"
}`

func TestEveryProcessIsSuspendedAndNoneIsLeft(t *testing.T) {
	t.Parallel()
	for signal, want := range map[syscall.Signal]string{syscall.SIGKILL: "", syscall.SIGCONT: "timed out after 4s"} {
		tr := newTrial(t, "", strayWork)
		tr.pressCtrlZ(3)
		pids := tr.pids("renders")
		goesOn := func(pid int) bool { return !isStopped(pid) }
		if !flowtest.Eventually(func() bool { return !slices.ContainsFunc(pids, goesOn) }) {
			t.Error("a process has gone on")
		}
		_ = tr.flow.Process.Signal(signal)
		if tr.flow.Wait() == nil || !strings.Contains(tr.stderr.String(), want) {
			t.Errorf("after %v: %s", signal, &tr.stderr)
		}
		if !flowtest.Eventually(func() bool { return !slices.ContainsFunc(pids, flowtest.Alive) }) {
			t.Errorf("after %v a process is left", signal)
		}
	}
}

func TestASuspendedCodexSpendsNothing(t *testing.T) {
	t.Parallel()
	agenttest.Require(t, "codex")
	tr := newTrial(t, "codex", `workflow "w" { max_cost_usd = 1 }
agent "a" {
  runtime = "codex"
  access  = "full"
  prompt  = "Keep busy."
  price {
    input  = 0
    output = 15
  }
}`, standin.Reply{Shell: "echo $$ >> renders; sleep 0.3", Usage: &standin.Usage{Input: 1, Output: 20_000}, Times: 35})
	if err := exec.Command("git", "init", "-q", tr.dir).Run(); err != nil {
		t.Fatal(err)
	}
	tr.pressCtrlZ(1)
	time.Sleep(6 * time.Second)
	_ = tr.flow.Process.Signal(syscall.SIGCONT)
	_ = tr.flow.Wait()
	t.Logf("it cost $%v", tr.summary().CostUSD)
	// Each reply costs $0.30. The fourth passes the budget, and Codex reports it only once it has asked for the fifth.
	if s := tr.summary(); !strings.Contains(s.Error, "budget of $1 is spent") || s.CostUSD > 1.5 || s.Calls != 1 {
		t.Errorf("$%v in %d calls\n%s", s.CostUSD, s.Calls, &tr.stderr)
	}
}

func TestAPluginMayBeSuspendedAsItStarts(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, "", `workflow "w" {}
agent "a" {
  runtime = "penny"
  access  = "full"
  prompt  = "Go."
}`)
	script := fmt.Sprintf("#!/bin/sh\necho $$ >> %s/renders; sleep 1; sleep 1; exec %s/flow-plugin-penny\n",
		tr.dir, flowtest.Bin())
	if err := os.WriteFile(filepath.Join(tr.home, "flow-plugin-penny"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	tr.flow.Env = append(tr.flow.Env, "FLOW_PLUGIN_PATH="+tr.home)
	tr.pressCtrlZ(1)
	time.Sleep(16 * time.Second) // A plugin has 15 seconds for its handshake.
	_ = tr.flow.Process.Signal(syscall.SIGCONT)
	if err := tr.flow.Wait(); err != nil {
		t.Errorf("%v\n%s", err, &tr.stderr)
	}
}
