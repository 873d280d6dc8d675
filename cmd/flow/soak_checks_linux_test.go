package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/testing/flowtest"
)

func (r *soakRun) checkResult(run event.Summary) {
	text := "base-" + r.word
	colour := sha256.Sum256([]byte(strings.Repeat(text+"\n", 20000)))
	chain := strings.ToUpper(fmt.Sprintf("%s %x a-fine-2 b-fine-2", text, colour[:3]))
	var result bytes.Buffer
	want := fmt.Sprintf(`{"chain":%q,"heard":["1 true ","2 true not yet"]}`, chain)
	if err := json.Compact(&result, run.Result.JSON); err != nil || result.String() != want {
		r.Errorf("the result is %s, want %s", run.Result.JSON, want)
	}
	if want := map[string]event.Correction{"check.rejected": {Count: 1, Max: 1}}; !maps.Equal(run.Corrections, want) {
		r.Errorf("the corrections are %v, want %v", run.Corrections, want)
	}
	if endings := r.lines(r.home, "endings"); !slices.Contains(endings, "succeeded") {
		r.Errorf("finally saw only %q", endings)
	}
}

// checkWork wants one commit with the agents' files, and no trace of what was protected or discarded.
func (r *soakRun) checkWork(run event.Summary) {
	const want = "Paint the wall\nbase\nA\ttrace\nA\twall.swatch\nbase"
	const script = `cd "$1"; git log --format=%s; git diff --name-status HEAD~; git status --porcelain; cat committed`
	output, err := r.command("sh", "-ec", script, "sh", run.Dir).CombinedOutput()
	if err != nil || string(output) != want {
		r.Errorf("the worktree has\n%s\nwant\n%s\n%v", output, want, err)
	}
	output, err = r.command("flow", "diff", run.ID, "--stat").CombinedOutput()
	if err != nil || !regexp.MustCompile(`^2 files changed.*\n  A trace .*\n  A wall.swatch .*\n$`).Match(output) {
		r.Errorf("flow diff: %v\n%s", err, output)
	}
}

// checkEffects compares the journal with what the programs and the agent did.
func (r *soakRun) checkEffects(run event.Summary) {
	programs := map[string]int{ // and their visits
		"litter": 1, "check": 2, "large": 1, "last": 1,
		"parts[0].make": 2, "parts[0].check": 2, "parts[1].make": 2, "parts[1].check": 2,
	}
	want := map[string]int{
		"tree": 1, "write": 2, "person": 1, "both": 1, "parts": 1, "parts[0]": 1, "parts[1]": 1, "paint": 1, "look": 1,
		"save": 1,
	}
	maps.Copy(want, programs)

	var events []event.Event
	for _, line := range r.lines(run.Folder, "events.jsonl") {
		var e event.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			r.Fatal(err)
		}
		events = append(events, e)
	}
	if got := visitsFinished(events); !maps.Equal(got, want) {
		r.Errorf("the visits that finished are %v, want %v", got, want)
	}

	ran := map[string]int{}
	for _, line := range r.lines(r.home, "effects") {
		var stage string
		var visit, records int
		if _, err := fmt.Sscan(line, &stage, &visit, &records); err != nil {
			r.Fatalf("the effect %q: %v", line, err)
		}
		if before := visitsFinished(events[:records])[stage]; before != visit-1 {
			r.Errorf("visit %d of %s ran when %d had finished", visit, stage, before)
		}
		if visit == ran[stage]+1 {
			ran[stage]++
		}
	}
	if !maps.Equal(ran, programs) {
		r.Errorf("the visits that ran are %v, want %v", ran, programs)
	}
	r.checkCalls(run, events)
}

// visitsFinished leaves out finally, which runs at every ending.
func visitsFinished(events []event.Event) map[string]int {
	visits := map[string]int{}
	for _, e := range events {
		if end, ok := e.Body.(*event.StageEnd); ok && end.Error == "" && e.Stage != "tidy" {
			visits[e.Stage]++
		}
	}
	return visits
}

// checkCalls relies on penny, which costs a cent a call. Each of its two visits needs one answer that fits.
func (r *soakRun) checkCalls(run event.Summary, events []event.Event) {
	var started, answered, fitting int
	for _, e := range events {
		if _, ok := e.Body.(*event.CallStart); ok && e.Stage == "write" {
			started++
		}
		if end, ok := e.Body.(*event.CallEnd); ok && e.Stage == "write" && end.Answer != nil {
			if answered++; len(end.Answer.Problems) == 0 {
				fitting++
			}
		}
	}
	if left := r.lines(r.home, "faults"); left[0] != "" {
		r.Errorf("the run never met %q of the provider's script", left)
	}
	made, cents := len(r.lines(run.Dir, "trace")), int(math.Round(run.CostUSD*100))
	if fitting != 2 || !slices.IsSorted([]int{answered, cents, made, started}) {
		r.Errorf("%d calls fitted, %d were answered, %d charged, %d made and %d started",
			fitting, answered, cents, made, started)
	}
}

// checkNothingLives allows time only after a flow that was killed, whose keepers have yet to clean up.
func (r *soakRun) checkNothingLives(killed bool) {
	if killed {
		flowtest.Eventually(func() bool { return len(r.processes()) == 0 })
	}
	listening := fmt.Sprintf(`: %08X:\w+ 0+:0+ 0A `, binary.NativeEndian.Uint32(net.ParseIP(r.address).To4()))
	for table, pattern := range map[string]string{"tcp": listening, "unix": regexp.QuoteMeta(r.tmp + "/")} {
		if sockets := r.lines("/proc/net", table); slices.ContainsFunc(sockets, regexp.MustCompile(pattern).MatchString) {
			r.Errorf("a %s socket is left", table)
		}
	}
	for _, pid := range r.processes() {
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		r.Errorf("process %d is left: %q", pid, command)
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	if left, err := os.ReadDir(r.tmp); err != nil || len(left) > 0 {
		r.Errorf("TMPDIR holds %v, %v", left, err)
	}
}

// clearAfterFalseStart follows a kill of flow and its keepers before there was a run. The
// plugins must end by themselves, but no command is left that would remove their temporary folders.
func (r *soakRun) clearAfterFalseStart() {
	if !flowtest.Eventually(func() bool { return len(r.processes()) == 0 }) {
		r.Errorf("%v are left, and there is no run to resume", r.processes())
	}
	folders, _ := filepath.Glob(r.tmp + "/flow-*")
	for _, folder := range folders {
		os.RemoveAll(folder)
	}
}

// processes knows the run's by their TMPDIR, which keepers have too, and not by flow's own marker.
func (r *soakRun) processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && procHas(pid, "environ", "TMPDIR="+r.tmp+"\x00") {
			pids = append(pids, pid)
		}
	}
	return pids
}

// pruneFalseStarts has flow prune clear away the folders of starts that were killed before there was a run.
func (r *soakRun) pruneFalseStarts(run event.Summary) {
	folders, _ := filepath.Glob(filepath.Dir(run.Folder) + "/[^.]*")
	if len(folders) == 1 {
		return
	}
	r.soak.count("then:false-start")
	for _, folder := range folders {
		if err := os.Chtimes(folder, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			r.Fatal(err)
		}
	}
	if output, err := r.command("flow", "prune", "--keep", "1").CombinedOutput(); err != nil {
		r.Errorf("flow prune: %v\n%s", err, output)
	}
}

// checkFolders looks at all that is kept with the runs, and at the repository.
func (r *soakRun) checkFolders(run event.Summary, cutShort bool) {
	known := regexp.MustCompile(`^` + run.ID + `/(` + strings.Join([]string{
		`events\.jsonl|state\.json|run\.lock`,
		`calls/\d+\.json|logs/\d+-[\w.-]+\.log|values/\w+\.(txt|json)`,
		`workflow/(soak\.hcl|part\.hcl|note\.sh)`,
		`worktrees/(\.tree\.json|tree/(\.git|committed|w\.hcl|trace|wall\.swatch))`,
		`checkpoints/(lease|[0-9a-f]{16}/.*)`,
		`previews/(swatch/.*|\.flow/(cache|latest)/.*)`,
	}, "|") + `)$`)
	err := fs.WalkDir(os.DirFS(filepath.Dir(run.Folder)), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == ".gitignore":
		case cutShort && path == run.ID+"/.state.json": // the last write of all, which nothing comes after to clear away
		case strings.Contains(path, "partial"), !entry.IsDir() && !known.MatchString(path):
			r.Errorf("%s is left among the runs", path)
		}
		return nil
	})
	if err != nil {
		r.Error(err)
	}
	const litter = `git status --porcelain; find .git -name '*.lock' -o -name locked; ls .git/worktrees`
	if output, err := r.command("sh", "-ec", litter).CombinedOutput(); err != nil || string(output) != "tree\n" {
		r.Errorf("the repository should have one worktree and nothing else new: %v\n%s", err, output)
	}
}

func (r *soakRun) lines(dir, name string) []string {
	content, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		r.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(content), "\n"), "\n")
}

// procHas says whether one of a process's files in /proc holds the text.
func procHas(pid int, file, text string) bool {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	return bytes.Contains(content, []byte(text))
}

func childrenOf(parents []int) (children []int) {
	for _, parent := range parents {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
		for _, list := range lists {
			content, _ := os.ReadFile(list)
			for field := range strings.FieldsSeq(string(content)) {
				pid, _ := strconv.Atoi(field)
				children = append(children, pid)
			}
		}
	}
	return children
}
