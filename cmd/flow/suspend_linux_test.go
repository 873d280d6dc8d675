package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/flow/flow/internal/testing/flowtest"
)

// A suspension is a workflow whose work notes its id in the file "renders", and lasts while the file "hold" exists.
type suspension struct {
	name, stages string
	timedOut     string // what flow says if the work overruns
	ignoresTime  bool   // the work goes on until flow wakes
}

const suspensionTimeout = 6 * time.Second

func suspensions() []suspension {
	const (
		run      = `run = ["sh", "work.sh"]`
		timedOut = "timed out after 6s"
		failing  = "code \"b\" {\nscript = \"sh work.sh; exit 1\"\nallow_failure = true\n}"
	)
	block := func(head string, lines ...string) string {
		return fmt.Sprintf("%s {\n%s\ntimeout = %q\n}\n", head, strings.Join(lines, "\n"), suspensionTimeout)
	}
	return []suspension{
		{name: "code", stages: block(`code "a"`, run), timedOut: timedOut},
		{name: "gate", stages: block(`gate "a"`, run), timedOut: timedOut},
		{name: "agent", timedOut: timedOut,
			stages: block(`agent "a"`, `runtime = "command"`, `access = "full"`, `prompt = "Go."`, "options { "+run+" }")},
		{name: "preview", timedOut: timedOut, ignoresTime: true,
			stages: block(`preview "a"`, `producer = "swatch"`, `project = "wall.swatch"`)},
		{name: "parallel", stages: block(`parallel "a"`, `code "b" { `+run+` }`), timedOut: timedOut},
		{name: "allowed failure", stages: block(`parallel "a"`, failing), timedOut: timedOut},
		{name: "subflow", stages: block(`subflow "a"`, `source = "inner.hcl"`), timedOut: timedOut},
		{name: "ready", timedOut: "was not ready after 6s", stages: `code "a" { with = ["s"] }` + "\n" +
			block(`service "s"`, `run = ["sleep", "600"]`, `ready = ["sh", "-c", "echo $$ >> renders; test ! -e hold"]`)},
	}
}

func TestTheVerdictFollowsWhenTheWorkEnded(t *testing.T) {
	t.Parallel()
	var trials sync.WaitGroup // they mostly wait, so they need not take turns
	for _, s := range suspensions() {
		trials.Go(func() { t.Run(s.name+" in time", func(t *testing.T) { s.try(t, true) }) })
		trials.Go(func() { t.Run(s.name+" overruns", func(t *testing.T) { s.try(t, false) }) })
	}
	trials.Wait()
}

func (s suspension) newTrial(t *testing.T) *trial {
	t.Helper()
	tr := newTrial(t, "", "workflow \"w\" {}\n"+s.stages)
	tr.write("inner.hcl", "workflow \"inner\" {}\ncode \"b\" { run = [\"sh\", \"work.sh\"] }")
	tr.write("work.sh", "echo $$ >> renders; while [ -e hold ]; do sleep 0.1; done; echo done")
	tr.write("wall.swatch", "ff0000")
	tr.write("hold", "")
	tr.flow.Env = append(tr.flow.Env, "SWATCH_DIR="+tr.dir, "FLOW_PLUGIN_PATH="+flowtest.Bin())
	return tr
}

// try keeps flow alone stopped from the start of the work until after both its end and its deadline.
func (s suspension) try(t *testing.T, inTime bool) {
	t.Helper()
	tr := s.newTrial(t)
	tr.start()
	if !flowtest.Eventually(func() bool { return len(tr.pids("renders")) > 0 }) {
		t.Fatal("the work never started")
	}
	_ = tr.flow.Process.Signal(syscall.SIGSTOP)
	release := func() { _ = os.Remove(filepath.Join(tr.dir, "hold")) }
	if inTime {
		release()
	}
	time.Sleep(suspensionTimeout + time.Second)
	if !s.ignoresTime && !flowtest.Eventually(func() bool { return !flowtest.Alive(tr.pids("renders")[0]) }) {
		t.Error("the work went on past its deadline")
	}
	release()
	time.Sleep(time.Second) // for work that is still there to end
	_ = tr.flow.Process.Signal(syscall.SIGCONT)

	code := codeOf(tr.flow.Wait())
	if inTime && code != 0 || !inTime && (code != 1 || !strings.Contains(tr.stderr.String(), s.timedOut)) {
		t.Errorf("exit code %d\n%s", code, &tr.stderr)
	}
}
