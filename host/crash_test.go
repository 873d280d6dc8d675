package host_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

// loops has a gate's loop inside an edge's, an agent that is asked again, a
// person, a large value, a move and a finally. Each program notes its stage in "trace".
const loops = `
workflow "loops" {
  max_cost_usd = 1
  finally      = "tidy"
  result       = { log = data.log, size = length(stage.build.stdout), dir = basename(run.dir) }
}
locals { note = "echo $FLOW_STAGE >> trace" }
data "log" { default = [] }

code "enter" {
  script  = local.note
  dir     = "work"
  move_to = "${run.dir}/work"
}
agent "write" {
  runtime = "penny"
  access  = "full"
  prompt  = "Write."
  output  = object({ continued = bool })
  set     = { log = concat(data.log, ["${self.visit} ${self.output.continued} ${self.feedback}"]) }
}
code "build" { script = "${local.note}; head -c 20000 /dev/zero" }
gate "check" {
  env      = { VISIT = self.visit }
  script   = "${local.note}; test $VISIT != 1"
  feedback = "from check ${self.visit}"
  back_to  = "write"
  max      = 1
}
gate "person" {
  ask = "Good?"
  on "again" {
    when     = self.visit == 1
    to       = "write"
    max      = 1
    feedback = "${self.feedback}, but once more"
  }
}
code "tidy" { script = local.note }
`

// A recording is a run that has ended, from which any crash of it can be made up.
type recording struct {
	options host.StartOptions
	summary event.Summary
	events  []event.Event
	journal []byte
}

// settle waits for a run, approving each question that it stops at.
func settle(t testing.TB, run *host.Run, options host.Options) event.Summary {
	t.Helper()
	summary := wait(t, run)
	for summary.Status == event.Waiting {
		summary = wait(t, approve(t, summary.ID, options))
	}
	return summary
}

func approve(t testing.TB, id string, options host.Options) *host.Run {
	t.Helper()
	run, err := host.Answer(t.Context(), id, event.Verdict{Approved: true, Feedback: "fine"}, options)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func record(t testing.TB, text string) *recording {
	t.Helper()
	w, options := load(t, text)
	r := &recording{options: options}
	options.OnEvent = func(e event.Event) { r.events = append(r.events, e) }
	must(t, os.Mkdir(filepath.Join(options.Dir, "work"), 0o755))
	r.summary = settle(t, start(t, w, options), options.Options)
	var err error
	r.journal, err = os.ReadFile(filepath.Join(r.summary.Folder, "events.jsonl"))
	must(t, err)
	return r
}

// crashAt makes a run whose journal ends at a byte, takes it on, and returns its end and its new events.
// The files beside the journal are those of the whole run, as they can be after a crash.
func (r *recording) crashAt(t testing.TB, length int) (event.Summary, []event.Event) {
	t.Helper()
	options := host.Options{RunsDir: t.TempDir()}
	folder := filepath.Join(options.RunsDir, r.summary.ID)
	must(t, os.CopyFS(folder, os.DirFS(r.summary.Folder)))
	must(t, os.WriteFile(filepath.Join(folder, "events.jsonl"), r.journal[:length], 0o600))
	var events []event.Event
	options.OnEvent = func(e event.Event) { events = append(events, e) }

	history, err := host.OpenHistory(options.RunsDir)
	must(t, err)
	listed, damaged, err := history.List("")
	if err != nil || len(listed) != 1 {
		t.Fatalf("cut at %d: listed %v, %v, %v", length, listed, damaged, err)
	}
	var run *host.Run
	switch listed[0].Status {
	case event.Waiting:
		run = approve(t, r.summary.ID, options)
	case event.Crashed:
		run, err = host.Resume(t.Context(), r.summary.ID,
			host.ResumeOptions{Options: options, GrantCorrection: true, ForgiveUnpriced: true})
		must(t, err)
	default:
		t.Fatalf("cut at %d: the run is %s", length, listed[0].Status)
	}
	summary := settle(t, run, options)
	if readBack, err := history.Summary(summary.ID); err != nil || !sameJSON(readBack, summary) {
		t.Fatalf("cut at %d: read back %+v, %v\nwant %+v", length, readBack, err, summary)
	}
	return summary, events
}

func sameJSON[T any](a, b T) bool {
	encodedA, errA := json.Marshal(a)
	encodedB, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(encodedA, encodedB)
}

// ending is what a crash must not change.
func ending(s event.Summary) string {
	encoded, _ := json.Marshal([]any{s.Status, s.Stage, s.Error, s.Result, s.Data, s.Dir, s.Corrections, s.Exceeded})
	return string(encoded)
}

// finished lists the stages that end in events, with their outcomes.
func finished(events []event.Event) (stages []string) {
	for _, e := range events {
		if end, ok := e.Body.(*event.StageEnd); ok {
			stages = append(stages, e.Stage+" "+end.Outcome)
		}
	}
	return stages
}

// work lists the programs and calls that end in events, as the file "trace" does.
func work(events []event.Event) (trace string) {
	for _, e := range events {
		end, _ := e.Body.(*event.StageEnd)
		if _, call := e.Body.(*event.CallEnd); call || end != nil && end.Result["log"].JSON != nil {
			trace += e.Stage + "\n"
		}
	}
	return trace
}

// byStage keeps the order of what each item did, and no order between items.
func byStage(lines []string) []string {
	branch := func(line string) string {
		return line[:strings.LastIndex(line, "]")+1]
	}
	return slices.SortedStableFunc(slices.Values(lines), func(a, b string) int {
		return strings.Compare(branch(a), branch(b))
	})
}

// lost returns what the calls that are under way at the end of events have cost, and how many they are.
func lost(events []event.Event) (costUSD float64, calls int) {
	open := map[int]float64{}
	for _, e := range events {
		switch body := e.Body.(type) {
		case *event.CallStart:
			open[body.Call] = 0
		case *event.Usage:
			open[body.Call] += *body.CostUSD
		case *event.CallEnd:
			delete(open, body.Call)
		}
	}
	for _, cost := range open {
		costUSD += cost
	}
	return costUSD, len(open)
}

func TestACrashAnywhereChangesNothing(t *testing.T) {
	t.Parallel()
	r := record(t, loops)
	want := `{"dir":"work","log":["1 true ","2 true from check 1","3 true fine, but once more"],"size":20000}`
	if string(r.summary.Result.JSON) != want || r.summary.CostUSD != 0.06 {
		t.Fatalf("without a crash: %s for $%v: %s", r.summary.Result.JSON, r.summary.CostUSD, r.summary.Error)
	}
	r.crashEverywhere(t)
}

// task is a subflow with a correction, an agent and a finally.
const task = `
workflow "task" {
  finally = "tidy"
  result  = "${input.name} ${data.heard}"
}
input "name" {}
data "heard" { default = "" }
agent "write" {
  runtime = "penny"
  access  = "full"
  prompt  = "Write."
  set     = { heard = self.feedback }
}
gate "check" {
  env      = { VISIT = self.visit }
  script   = "echo $FLOW_STAGE >> trace; test $VISIT != 1"
  feedback = "again"
  back_to  = "write"
  max      = 1
}
code "tidy" { script = "echo $FLOW_STAGE >> trace" }
`

// nested has concurrent subflows, a for_each in a parallel block, and a question in a subflow.
const nested = `
workflow "nested" {
  result = { tasks = [for task in stage.tasks : task.result], notes = keys(stage.notes) }
}
subflow "tasks" {
  for_each = ["a", "b"]
  source   = %q
  input    = { name = each.value }
}
parallel "both" {
  max_parallel = 1
  code "notes" {
    for_each = { x = 1, y = 2 }
    script   = "echo $FLOW_STAGE >> trace"
  }
  subflow "review" { source = %q }
}
`

func TestACrashAnywhereInNestedStagesChangesNothing(t *testing.T) {
	t.Parallel()
	taskFile, reviewFile := filepath.Join(t.TempDir(), "task.hcl"), filepath.Join(t.TempDir(), "review.hcl")
	must(t, os.WriteFile(taskFile, []byte(task), 0o644))
	must(t, os.WriteFile(reviewFile, []byte("workflow \"review\" {}\ngate \"person\" { ask = \"Good?\" }"), 0o644))
	r := record(t, fmt.Sprintf(nested, taskFile, reviewFile))
	if want := `{"notes":["x","y"],"tasks":["a again","b again"]}`; string(r.summary.Result.JSON) != want {
		t.Fatalf("without a crash: %s: %s", r.summary.Result.JSON, r.summary.Error)
	}
	r.crashEverywhere(t)
}

// crashEverywhere cuts the journal after each record, and in the middle of some.
func (r *recording) crashEverywhere(t *testing.T) {
	t.Helper()
	var cuts []int
	for i, b := range r.journal[:len(r.journal)-1] {
		if b == '\n' {
			cuts = append(cuts, i+1)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 25 {
		cuts = append(cuts, cuts[0]+random.IntN(len(r.journal)-cuts[0]))
	}
	cuts = append(cuts, len(r.journal)-1) // whole but for its newline

	trace := filepath.Join(r.summary.Dir, "trace")
	for _, length := range cuts {
		must(t, os.WriteFile(trace, nil, 0o644))
		kept := bytes.Count(r.journal[:length], []byte("\n"))
		before, after := r.events[:kept], r.events[kept:]
		summary, events := r.crashAt(t, length)

		ran, err := os.ReadFile(trace)
		must(t, err)
		lostUSD, lostCalls := lost(before)
		got := []any{ending(summary), byStage(finished(events)), byStage(strings.Fields(string(ran))),
			summary.Calls, summary.UnpricedCalls, fmt.Sprintf("$%.4f", summary.CostUSD)}
		want := []any{ending(r.summary), byStage(finished(after)), byStage(strings.Fields(work(after))),
			r.summary.Calls + lostCalls, lostCalls, fmt.Sprintf("$%.4f", r.summary.CostUSD+lostUSD)}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("cut at byte %d, after %d records:\n got %q\nwant %q", length, kept, got, want)
		}
	}
}

func TestDamageIsReportedNeverSkipped(t *testing.T) {
	t.Parallel()
	r := record(t, "workflow \"w\" {}\ncode \"a\" {}\ngate \"b\" { accept = false }")
	lines := strings.SplitAfter(string(r.journal), "\n")
	for want, journal := range map[string][]string{
		"damaged at line 2: invalid character":      slices.Concat(lines[:1], []string{"garbage\n"}, lines[2:]),
		"damaged at line 3: it holds record 4":      slices.Concat(lines[:2], lines[3:]),
		"damaged at line 1: it holds no launch":     nil,
		"journal format 3, from flow 0.1.0, and th": {strings.Replace(string(r.journal), `"format":2`, `"format":3`, 1)},
	} {
		path := filepath.Join(r.summary.Folder, "events.jsonl")
		must(t, os.WriteFile(path, []byte(strings.Join(journal, "")), 0o600))
		_, err := host.Resume(t.Context(), r.summary.ID, host.ResumeOptions{Options: r.options.Options})
		if err == nil || !strings.Contains(err.Error(), strings.Replace(want, "0.1.0", host.Version, 1)) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
