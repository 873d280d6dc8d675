package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/flowtest"
	"github.com/flow/flow/internal/testing/standin"
)

// escapes starts processes in every way that a command has of outliving itself,
// and waits until each has written its pid.
const escapes = `
stay='echo $$ >> pids; exec sleep 600'
sh -c "$stay" >/dev/null 2>&1 &
nohup sh -c "$stay" >/dev/null 2>&1 &
setsid sh -c "$stay" >/dev/null 2>&1 &
(setsid env -i PATH="$PATH" sh -c "trap '' TERM HUP INT; $stay" >/dev/null 2>&1 &)
setsid sh -c "$stay" & # holds stdout open
until [ "$(cat pids 2>/dev/null | wc -l)" -ge 5 ]; do sleep 0.05; done
echo $$ > self
if [ -e hang ]; then echo $$ >> pids; touch ready; exec sleep 600; fi
`

// A trial is one run of flow in a world of its own.
type trial struct {
	*testing.T
	dir, home, tmp string
	flow           *exec.Cmd
	stderr         strings.Builder
}

func newTrial(t *testing.T, runtime, workflow string, replies ...standin.Reply) *trial {
	// A short TMPDIR, so that the plugins' sockets go there.
	tmp, err := os.MkdirTemp("/tmp", "t") //nolint:usetesting // t.TempDir is too long
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(tmp) })
	tr := &trial{T: t, dir: t.TempDir(), home: t.TempDir(), tmp: tmp}
	model := standin.Start(replies...)
	t.Cleanup(model.Close)
	env, err := userEnv(tr.home, model.URL, strings.Fields(runtime)...)
	if err != nil {
		t.Fatal(err)
	}
	tr.write("w.hcl", workflow)
	tr.flow = exec.Command("flow", "run", "w.hcl")
	env = append(env, "TMPDIR="+tmp)
	tr.flow.Dir, tr.flow.Env, tr.flow.Stderr = tr.dir, env, &tr.stderr
	return tr
}

func (tr *trial) start() {
	if err := tr.flow.Start(); err != nil {
		tr.Fatal(err)
	}
	tr.Cleanup(func() { _ = tr.flow.Process.Kill() })
}

func (tr *trial) write(name, content string) {
	if err := os.WriteFile(filepath.Join(tr.dir, name), []byte(content), 0o644); err != nil {
		tr.Fatal(err)
	}
}

func (tr *trial) pids(name string) (pids []int) {
	content, _ := os.ReadFile(filepath.Join(tr.dir, name))
	for field := range strings.FieldsSeq(string(content)) {
		pid, _ := strconv.Atoi(field)
		pids = append(pids, pid)
	}
	return pids
}

// ancestors returns the processes between flow and the command: a keeper, then any plugin and CLI.
func (tr *trial) ancestors() (chain []int) {
	for pid := tr.pids("self")[0]; ; {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err != nil {
			tr.Fatal(err)
		}
		pid, _ = strconv.Atoi(strings.Fields(string(stat[strings.LastIndex(string(stat), ")"):]))[2])
		if pid == tr.flow.Process.Pid {
			return chain
		}
		chain = slices.Insert(chain, 0, pid)
	}
}

func TestNoProcessSurvives(t *testing.T) {
	const flow, keeper, plugin = -1, 0, 1
	endings := []struct {
		name   string
		signal syscall.Signal
		target int
		code   int
	}{
		{name: "answer"},
		{name: "timeout", code: 1},
		{"SIGINT", syscall.SIGINT, flow, 130},
		{"SIGTERM", syscall.SIGTERM, flow, 143},
		{"kill flow", syscall.SIGKILL, flow, 137},
		{"kill plugin", syscall.SIGKILL, plugin, 1},
		{"terminate keeper", syscall.SIGTERM, keeper, 1},
	}
	for _, kind := range append([]string{"code", "command"}, agentCLIs...) {
		for _, ending := range endings {
			if kind == "code" && ending.target == plugin {
				continue
			}
			t.Run(kind+"/"+ending.name, func(t *testing.T) {
				skipIfOptional(t, kind, ending.name, "kill flow")
				t.Parallel()
				tr := startEscapes(t, kind, ending.name)
				var watched []int
				if ending.signal != 0 {
					tr.awaitReady()
					watched = tr.ancestors()
					_ = syscall.Kill(append([]int{tr.flow.Process.Pid}, watched...)[ending.target+1], ending.signal)
				}
				if code := codeOf(tr.flow.Wait()); code != ending.code {
					t.Errorf("exit code %d, want %d\n%s", code, ending.code, &tr.stderr)
				}
				if len(tr.pids("pids")) < 5 {
					t.Fatalf("the processes never started\n%s", &tr.stderr)
				}
				watched = append(watched, tr.pids("pids")...)
				gone := func() bool {
					sockets, _ := filepath.Glob(tr.tmp + "/flow-*")
					return !slices.ContainsFunc(watched, flowtest.Alive) && len(sockets) == 0
				}
				// Only a flow that is killed may end before all is gone.
				if !gone() && (ending.code != 137 || !flowtest.Eventually(gone)) {
					t.Errorf("something is left of %v in %s", watched, tr.tmp)
				}
				if ending.name == "answer" && kind == "code" && !strings.Contains(tr.stderr.String(), "ended 5 leftover") {
					t.Errorf("the leftovers were not counted\n%s", &tr.stderr)
				}
			})
		}
	}
}

func startEscapes(t *testing.T, kind, ending string) *trial {
	timeout, runtime := "5m", ""
	if ending == "timeout" {
		timeout = "3s"
	}
	stage := `code "a" {` + "\n" + `run = ["sh", "escapes.sh"]`
	if kind != "code" {
		stage = fmt.Sprintf("agent \"a\" {\nruntime = %q\naccess = \"full\"\nprompt = \"Go.\"", kind)
	}
	if kind == "command" {
		stage += "\n" + `options { run = ["sh", "escapes.sh"] }`
	} else if kind != "code" {
		agenttest.Require(t, kind)
		runtime = kind
		timeout = strings.Replace(timeout, "3s", "15s", 1) // a CLI takes its time to start
	}
	tr := newTrial(t, runtime, fmt.Sprintf("workflow \"w\" {}\n%s\ntimeout = %q\n}\n", stage, timeout),
		standin.Reply{Shell: "sh escapes.sh"}, standin.Reply{Text: "done"})
	tr.write("escapes.sh", escapes)
	if ending != "answer" {
		tr.write("hang", "")
	}
	if err := errors.Join(exec.Command("git", "init", "-q", tr.dir).Run(), tr.flow.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tr.flow.Process.Kill() })
	return tr
}

func (tr *trial) awaitReady() {
	if !flowtest.Eventually(func() bool {
		_, err := os.Stat(filepath.Join(tr.dir, "ready"))
		return err == nil
	}) {
		tr.Fatal("the command never started")
	}
}

func TestMemoryStaysFlat(t *testing.T) {
	t.Parallel()
	const printed = 1 << 30
	tr := newTrial(t, "", `workflow "w" {}
code "flood" { script = "head -c 536870912 /dev/zero >&2 & head -c 536870912 /dev/zero; wait" }
code "peak" { script = "grep VmHWM /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/status | tr -dc 0-9 > peak" }`)
	if err := tr.flow.Run(); err != nil {
		t.Fatalf("%v\n%s", err, &tr.stderr)
	}
	if kilobytes := tr.pids("peak")[0]; kilobytes > 100_000 {
		t.Errorf("flow took %d kB", kilobytes)
	}
	logs, _ := filepath.Glob(tr.home + "/.local/state/flow/runs/*/logs/*flood.log")
	if info, err := os.Stat(logs[0]); err != nil || info.Size() != printed {
		t.Errorf("the log is not whole: %v, %v", info, err)
	}
}
