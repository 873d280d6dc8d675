package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/flowtest"
)

var (
	soakRuns = flag.Int("soak.runs", 6, "how many runs TestSoak makes, 20 at a time")
	soakSeed = flag.Uint64("soak.seed", 1, "the seed of TestSoak's disturbances")
)

// TestSoak disturbs runs of testdata/soak at random, with faults of the provider too, takes each to its end as a
// user would, and checks its result and what it leaves.
// The seed fixes the choices, but not where the scheduler has flow by then.
func TestSoak(t *testing.T) {
	if _, err := exec.LookPath("socat"); err != nil && !agenttest.Required() {
		t.Skip("socat is not installed")
	}
	s := &soak{landed: map[string]int{}}
	run := func(n int) { t.Run(fmt.Sprint(n), func(t *testing.T) { s.newRun(t, n).finish() }) }
	var group errgroup.Group
	group.SetLimit(20)
	for n := range *soakRuns {
		group.Go(func() error { run(n); return nil })
	}
	_ = group.Wait()

	// By chance, a small soak can miss with one kind of disturbance. Thirty more runs cannot.
	missed := func(d disturbance) bool { return s.landed[d.name] == 0 }
	for n := range 30 {
		if !t.Failed() && slices.ContainsFunc(disturbances(), missed) {
			run(*soakRuns + n)
		}
	}
	if slices.ContainsFunc(disturbances(), missed) {
		t.Error("a kind of disturbance never landed")
	}
	t.Logf("seed %d, disturbances that landed: %v", *soakSeed, s.landed)
}

// A soak is what its runs share.
type soak struct {
	startUp atomic.Int64 // how long flow last took to print its first line

	mu     sync.Mutex
	landed map[string]int // by kind, and by the state in which they left the run
}

func (s *soak) count(names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		s.landed[name]++
	}
}

// A soakRun is one run, with a repository, a home and a TMPDIR of its own.
type soakRun struct {
	*trial
	soak          *soak
	random        *rand.Rand
	word, address string
	story         strings.Builder // all that was done and printed
}

func (s *soak) newRun(t *testing.T, n int) *soakRun {
	r := &soakRun{
		trial: newTrial(t, "", ""), soak: s, random: rand.New(rand.NewPCG(*soakSeed, uint64(n))),
		word: fmt.Sprint("run", n), address: fmt.Sprintf("127.%d.%d.%d", 1+os.Getpid()%250, n/250, 1+n%250),
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(&r.story)
		}
	})
	r.write("committed", "base")
	setUp := r.command("sh", "-c", "git init -q && git add . && git commit -qm base")
	if output, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	r.scriptProviderFaults()
	return r
}

// scriptProviderFaults puts two faults somewhere before the fourth answer, which is the last that the run needs.
func (r *soakRun) scriptProviderFaults() {
	kinds := []string{"passing", "stalled", "rate_limit", "rate_limit 700ms"}
	script := []string{"ok", "ok", "ok"}
	for range 2 {
		script = slices.Insert(script, r.random.IntN(len(script)+1), kinds[r.random.IntN(len(kinds))])
	}
	fmt.Fprintf(&r.story, "the provider's script: %q\n", script)
	if err := os.WriteFile(filepath.Join(r.home, "faults"), []byte(strings.Join(script, "\n")), 0o644); err != nil {
		r.Fatal(err)
	}
}

func (r *soakRun) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), program, args...)
	cmd.Dir = r.dir
	cmd.Env = append(slices.Clip(r.flow.Env), "FLOW_PLUGIN_PATH="+flowtest.Bin(), "PENNY_FAULTS_DIR="+r.home)
	return cmd
}

// finish starts, resumes and approves the run until it has succeeded, and checks it.
func (r *soakRun) finish() {
	const most = 10 // disturbances, after which the run is left in peace
	workflow, err := filepath.Abs("testdata/soak/soak.hcl")
	if err != nil {
		r.Fatal(err)
	}
	var run event.Summary
	var code int
	for hits := 0; run.Status != event.Succeeded; {
		args := []string{"resume", run.ID}
		switch run.Status {
		case "":
			args = []string{"run", workflow, "--input", "word=" + r.word, "--input", "address=" + r.address}
		case event.Waiting:
			args = []string{"approve", run.ID, "--feedback", "fine"}
		}
		l := r.launch(args)
		d := disturbances()[r.random.IntN(len(disturbances()))]
		sent := hits < most && r.awaitMoment(l) && d.send(l)
		code, run = l.wait(), r.summary()
		fmt.Fprintf(&r.story, "$ flow %s\n%s-- %s sent: %t; exit code %d; %s\n",
			args[0], &l.output, d.name, sent, code, run.Status)

		if sent && d.name == "kill-with-keepers" && run.Status == "" {
			r.clearAfterFalseStart()
		}

		switch {
		case code == int(cli.OK) && run.Status != event.Succeeded:
			r.Fatalf("flow exited with 0, and the run is %q", run.Status)
		case code == int(cli.OK) || code == int(cli.Waiting):
		case code == int(cli.Refused) && strings.HasPrefix(d.name, "stop") &&
			strings.Contains(l.output.String(), "flow stop"):
			// flow stop had the run's lock first.
		case !sent || !slices.Contains(d.codes, code):
			r.Fatalf("flow exited with %d, and no disturbance explains that", code)
		default:
			hits++
			r.soak.count(d.name, "then:"+cmp.Or(string(run.Status), "no-run"))
		}
	}
	r.checkResult(run)
	r.checkEffects(run)
	r.checkWork(run)
	r.checkNothingLives(code == 128+int(syscall.SIGKILL))
	r.pruneFalseStarts(run)
	r.checkFolders(run, code != int(cli.OK))
}

// summary is empty while there is no run.
func (r *soakRun) summary() event.Summary {
	var runs []event.Summary
	// A child that a killed flow had only just forked holds the run's lock for a moment.
	if !flowtest.Eventually(func() bool {
		var problems bytes.Buffer
		list := r.command("flow", "list", "--json")
		list.Stderr = &problems
		output, err := list.Output()
		if err = errors.Join(err, json.Unmarshal(output, &runs)); err != nil || problems.Len() > 0 || len(runs) > 1 {
			r.Fatalf("flow list: %v\n%s%s", err, &problems, output)
		}
		return len(runs) == 0 || runs[0].Status != event.Running && runs[0].Status != event.Paused
	}) {
		r.Fatal("the run shows as running, and flow has ended")
	}
	return append(runs, event.Summary{})[0]
}

// A soakLaunch is one flow process.
type soakLaunch struct {
	run    *soakRun
	cmd    *exec.Cmd
	lines  chan string // of progress
	ended  chan struct{}
	output strings.Builder // whole once ended is closed
	code   int
}

func (r *soakRun) launch(args []string) *soakLaunch {
	l := &soakLaunch{run: r, cmd: r.command("flow", args...), lines: make(chan string, 1000), ended: make(chan struct{})}
	stderr, err := l.cmd.StderrPipe()
	if err = errors.Join(err, l.cmd.Start()); err != nil {
		r.Fatal(err)
	}
	go func(started time.Time) {
		defer close(l.ended)
		for lines := bufio.NewScanner(stderr); lines.Scan(); l.lines <- lines.Text() {
			if l.output.Len() == 0 {
				r.soak.startUp.Store(int64(time.Since(started)))
			}
			fmt.Fprintln(&l.output, lines.Text())
		}
		l.code = codeOf(l.cmd.Wait())
	}(time.Now())
	return l
}

// wait returns the exit code. A flow that hangs is made to print its goroutines.
func (l *soakLaunch) wait() int {
	defer time.AfterFunc(3*time.Minute, func() { _ = l.cmd.Process.Signal(syscall.SIGQUIT) }).Stop()
	<-l.ended
	return l.code
}

// lasts says whether flow is still there after a pause.
func (l *soakLaunch) lasts(pause time.Duration) bool {
	select {
	case <-l.ended:
		return false
	case <-time.After(pause):
		return true
	}
}

// awaitMoment waits for a random moment, and says whether flow has lasted until then.
// Its clock is flow's progress, so that the moments cover the whole run on a machine of any speed.
func (r *soakRun) awaitMoment(l *soakLaunch) bool {
	startUp, fraction, lines := float64(r.soak.startUp.Load()), r.random.Float64(), r.random.IntN(16)-3
	if lines <= 0 {
		return l.lasts(time.Duration(fraction * startUp))
	}
	for range lines {
		select {
		case line := <-l.lines:
			if strings.Contains(line, "✓ tidy") { // the last chance, with only the end still to be recorded
				return l.lasts(time.Duration(fraction * fraction * startUp / 20))
			}
		case <-l.ended:
			return false
		case <-time.After(time.Minute):
			return false
		}
	}
	return l.lasts(time.Duration(fraction * fraction * startUp / 2))
}

// A disturbance has landed if it was sent, and flow then exited with one of its codes.
type disturbance struct {
	name  string
	send  func(*soakLaunch) bool
	codes []int
}

func disturbances() []disturbance {
	failed := []int{int(cli.Failed), int(cli.Refused)}
	return []disturbance{
		{"SIGINT", sendSignals(syscall.SIGINT), []int{130}},
		{"SIGTERM", sendSignals(syscall.SIGTERM), []int{143}},
		{"SIGHUP", sendSignals(syscall.SIGHUP), []int{129}},
		{"two-signals", sendSignals(syscall.SIGINT, syscall.SIGTERM), []int{130, 143}},
		{"SIGKILL", sendSignals(syscall.SIGKILL), []int{137}},
		{"kill-with-keepers", killWithKeepers, []int{137}},
		{"stop", sendStop(), []int{int(cli.Failed)}},
		{"stop-now", sendStop("--now"), []int{int(cli.Failed)}},
		{"kill-keeper", killBelow(1, "__keeper"), failed},
		{"kill-plugin", killBelow(2, "plugin"), failed},
	}
}

func sendSignals(signals ...syscall.Signal) func(*soakLaunch) bool {
	return func(l *soakLaunch) (sent bool) {
		for _, signal := range signals {
			sent = l.cmd.Process.Signal(signal) == nil || sent
		}
		return sent
	}
}

// killWithKeepers kills flow and all its keepers at once, so that nobody is left to clean up.
func killWithKeepers(l *soakLaunch) bool {
	if l.cmd.Process.Signal(syscall.SIGSTOP) != nil {
		return false
	}
	// A stopped flow collects no child, so these ids stay its keepers'.
	killTogether(childrenOf([]int{l.cmd.Process.Pid}))
	return l.cmd.Process.Kill() == nil
}

// sendStop is refused if the run has yet to begin, or has ended.
func sendStop(flags ...string) func(*soakLaunch) bool {
	return func(l *soakLaunch) bool {
		return l.run.command("flow", append([]string{"stop", "last"}, flags...)...).Run() == nil
	}
}

// killBelow kills processes that are this many generations below flow and have the word in
// their command line. It goes on, one at a time, until flow ends, since an idle one is not missed.
func killBelow(generations int, word string) func(*soakLaunch) bool {
	return func(l *soakLaunch) (sent bool) {
		find := func() []int {
			pids := []int{l.cmd.Process.Pid}
			for range generations {
				pids = childrenOf(pids)
			}
			return slices.DeleteFunc(pids, func(pid int) bool { return !procHas(pid, "cmdline", word) })
		}
		for choice := l.run.random.IntN(100); l.lasts(time.Duration(l.run.soak.startUp.Load() / 20)); choice++ {
			if pids := find(); len(pids) > 0 {
				pid := pids[choice%len(pids)]
				// The handle is taken before the second look, so it cannot be to a stranger who has since got the id.
				victim, _ := os.FindProcess(pid)
				sent = slices.Contains(find(), pid) && victim.Kill() == nil || sent
				_ = victim.Release()
			}
		}
		return sent
	}
}
