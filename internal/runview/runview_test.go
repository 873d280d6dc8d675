package runview_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
)

// apply gives a run one record a second. Each line has a type, a stage or "-", and the record's other fields.
func apply(t *testing.T, run *runview.Run, script string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		words := append(strings.SplitN(strings.TrimSpace(line), " ", 3), `"ignored":0`)
		record := fmt.Sprintf(`{"type":%q,"stage":%q,%s}`, words[0], strings.TrimPrefix(words[1], "-"), words[2])
		var e event.Event
		if err := json.Unmarshal([]byte(record), &e); err != nil {
			t.Fatal(record, err)
		}
		e.Seq, e.Time = run.Seq+1, time.Unix(run.Seq, 0)
		run.Apply(e)
	}
}

// timeline has a line for each attempt, with its visit's number and its own, and for each resume.
func timeline(run *runview.Run, details func(*runview.Attempt) string) string {
	var text strings.Builder
	for _, entry := range run.Timeline() {
		if a := entry.Attempt; a != nil {
			fmt.Fprintf(&text, "%s%s %d.%d %s%s\n", strings.Repeat("  ", a.Depth), a.Visit.Path, a.Visit.Number,
				a.Start.Attempt, a.State(event.Running), details(a))
		} else {
			fmt.Fprintln(&text, "resumed after it had", entry.Resumption.After)
		}
	}
	return text.String()
}

func facts(a *runview.Attempt) string {
	text := fmt.Sprint(" ", a.Elapsed())
	if a.Spent != (runview.Spent{}) {
		text += fmt.Sprintf(" $%v unpriced=%d", a.CostUSD, a.Unpriced)
	}
	if a.CameBy != nil {
		text += fmt.Sprint(" correction=", a.CameBy.Edge.Count)
	}
	if a.Verdict != nil {
		text += fmt.Sprint(" approved=", a.Verdict.Approved)
	}
	return text
}

func outline(stages []runview.Stage) string {
	var parts []string
	for _, s := range stages {
		text := fmt.Sprintf("%s×%d %s", s.Path, s.Visits, s.Outcome)
		if s.CostUSD > 0 {
			text += fmt.Sprint(" $", s.CostUSD)
		}
		if len(s.Stages) > 0 {
			text += " (" + outline(s.Stages) + ")"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, ", ")
}

func noText(event.Value) (string, error) { return "", nil }

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if want = strings.TrimSpace(strings.ReplaceAll(want, "\t", "")); strings.TrimSpace(got) != want {
		t.Errorf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

var histories = []struct{ name, events, timeline, stages string }{
	{
		name: "the treatment and failure_allowed decide the state, and a result's keys do not",
		events: `
			stage_start a "visit":1,"attempt":1
			stage_end a "outcome":"ok","treatment":"went_on","result":{"error":"only data"}
			stage_start b "visit":1,"attempt":1
			stage_end b "outcome":"ok","treatment":"went_on","failure_allowed":true
			stage_start g "visit":1,"attempt":1
			stage_end g "kind":"gate","outcome":"rejected","treatment":"sent_back","edge":{"count":1,"max":1}
			stage_start g "visit":2,"attempt":1
			stage_end g "kind":"gate","outcome":"rejected","treatment":"exhausted","edge":{"count":1,"max":1,"exhausted":true}
			stage_start z "visit":1,"attempt":1
			stage_end z "outcome":"rejected","treatment":"fatal"`,
		timeline: `
			a 1.1 done 1s
			b 1.1 failed, allowed 1s
			g 1.1 sent back 1s
			g 2.1 sent back 1s correction=1
			z 1.1 failed 1s`,
		stages: "a×1 ok, b×1 failed, g×2 rejected, z×1 rejected",
	},
	{
		name: "a crash abandons the attempts, whose open calls are unpriced, and the visits go on",
		events: `
			stage_start p "visit":1,"attempt":1
			stage_start x "visit":1,"attempt":1,"parent":"p","branch":true
			stage_end x "outcome":"ok","treatment":"went_on"
			stage_start y "visit":1,"attempt":1,"parent":"p","branch":true
			call_start y "call":1
			usage y "call":1,"cost_usd":0.1
			launch - "resume":{"after":"crashed","reason":"resume","cost_usd":0.1}
			stage_start p "visit":1,"attempt":2
			stage_start y "visit":1,"attempt":2,"parent":"p","branch":true
			call_start y "call":2
			usage y "call":2,"cost_usd":0.2`,
		timeline: `
			p 1.1 interrupted 5s $0.1 unpriced=1
			  x 1.1 done 1s
			  y 1.1 interrupted 2s $0.1 unpriced=1
			resumed after it had crashed
			p 1.2 running 3s $0.2 unpriced=0
			  y 1.2 running 2s $0.2 unpriced=0`,
		stages: "p×1 unfinished $0.3 (x×1 ok, y×1 unfinished $0.3)",
	},
	{
		name: "an attempt outlasts a wait, which takes no time, whatever the note says",
		events: `
			stage_start g "visit":1,"attempt":1
			question g
			launch - "resume":{"after":"waiting","reason":"answer","note":"a note"}
			verdict g "approved":true,"question":3
			stage_start g "visit":1,"attempt":1
			stage_end g "outcome":"ok","treatment":"went_on"`,
		timeline: "g 1.1 done 3s approved=true",
		stages:   "g×1 ok",
	},
	{
		name: "a stop ends the wait before the finally stage",
		events: `
			stage_start g "visit":1,"attempt":1
			question g
			launch - "resume":{"after":"waiting","reason":"stop"}
			closing - "status":"failed"
			stage_start tidy "visit":1,"attempt":1
			stage_fail tidy "interrupted":true`,
		timeline: `
			g 1.1 interrupted 1s
			tidy 1.1 interrupted 1s`,
		stages: "g×1 unfinished, tidy×1 interrupted",
	},
	{
		name: "a stage holds the items of its latest visit in their order, and costs what all its visits did",
		events: `
			stage_start e "visit":1,"attempt":1
			stage_start e[2] "visit":1,"attempt":1,"parent":"e","item":{"index":2}
			call_start e[2] "call":1
			usage e[2] "call":1,"cost_usd":1
			usage e[2] "call":1,"cost_usd":null
			call_end e[2] "call":1,"cost_usd":null
			stage_end e[2] "outcome":"ok","treatment":"went_on"
			stage_end e "outcome":"ok","treatment":"went_on"
			stage_start e "visit":2,"attempt":1
			stage_start e[1] "visit":2,"attempt":1,"parent":"e","item":{"index":1}
			stage_start e[0] "visit":2,"attempt":1,"parent":"e","item":{"index":0}
			stage_fail e[1] "error":"no"`,
		timeline: `
			e 1.1 done 7s $1 unpriced=1
			  e[2] 1.1 done 5s $1 unpriced=1
			e 2.1 running 3s
			  e[1] 2.1 failed 2s
			  e[0] 2.1 running 1s`,
		stages: "e×2 unfinished $1 (e[0]×2 unfinished, e[1]×2 failed)",
	},
}

func TestHistories(t *testing.T) {
	for _, test := range histories {
		t.Run(test.name, func(t *testing.T) {
			whole, present := runview.New(runview.WholeHistory), runview.New(runview.PresentOnly)
			for _, run := range []*runview.Run{whole, present} {
				apply(t, run, "launch -"+test.events)
				expect(t, "stages", outline(run.Stages(noText)), test.stages)
				if run.Asking != nil {
					t.Errorf("%s is still asking", run.Asking.Visit.Path)
				}
			}
			expect(t, "timeline", timeline(whole, facts), test.timeline)
		})
	}
}

func TestARecordedRun(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../host/testdata/recorded/format-1/runs")); err != nil {
		t.Fatal(err)
	}
	history, err := host.OpenHistory(dir)
	if err != nil {
		t.Fatal(err)
	}
	follower := runview.Follower{History: history, ID: "nested", Retention: runview.WholeHistory}
	run, summary, err := follower.Update()
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "timeline", timeline(run, func(*runview.Attempt) string { return "" }), `
		checks 1.1 failed, allowed
		  good 1.1 done
		  bad 1.1 failed
		each 1.1 done
		  each[0] 1.1 done
		  each[1] 1.1 failed, allowed
		picky 1.1 sent back
		each 2.1 done
		  each[0] 2.1 done
		  each[1] 2.1 failed, allowed
		picky 2.1 sent back
		inner 1.1 failed
		  inner.build 1.1 failed
		tidy 1.1 done
		resumed after it had failed
		inner 1.2 interrupted
		  inner.build 1.2 interrupted
		resumed after it had crashed
		inner 1.3 failed
		  inner.build 1.3 done
		  inner.person 1.1 sent back
		  inner.build 2.1 done
		  inner.person 2.1 interrupted
		tidy 2.1 done
		resumed after it had failed
		inner 1.4 running
		  inner.person 2.2 running`)
	expect(t, "stages", outline(run.Stages(noText)),
		"checks×1 failed (good×1 ok, bad×1 failed), each×2 ok (each[0]×2 ok, each[1]×2 failed), picky×2 rejected, "+
			"inner×1 unfinished (inner.build×2 ok, inner.person×2 unfinished), tidy×2 ok")
	if run.OpenQuestion() != 63 || len(run.Verdicts) != 1 || run.Verdicts[43].Approved {
		t.Errorf("question %d is open, and the verdicts are %v", run.OpenQuestion(), run.Verdicts)
	}
	if inner := run.Asking.Outer; len(inner.Visit.Attempts) != 4 ||
		(inner.Offset+inner.Elapsed()).Milliseconds() != summary.ElapsedMS {
		t.Errorf("inner has %d attempts, and its clock is not the summary's", len(inner.Visit.Attempts))
	}
}

func TestAnEdgeThatFailsTheRunAtItsBoundIsNotTaken(t *testing.T) {
	run := runview.New(runview.PresentOnly)
	apply(t, run, `launch -
		stage_start g
		stage_end g "outcome":"rejected","treatment":"sent_back","edge":{"count":1,"max":1}
		stage_start g
		stage_end g "outcome":"rejected","treatment":"fatal","edge":{"count":1,"max":1}`)
	if want := map[runview.Exit]int{{Stage: "g", Outcome: "rejected"}: 1}; !maps.Equal(run.Exits, want) {
		t.Errorf("the exits are %v, want %v", run.Exits, want)
	}
}

func TestThePresentTakesNoMoreMemoryAsARunGoesOn(t *testing.T) {
	run := runview.New(runview.PresentOnly)
	apply(t, run, "launch -\nstage_start loop")
	heapAfter := func(visits int) int64 {
		for range visits {
			apply(t, run, fmt.Sprintf(`stage_start loop.a "parent":"loop"
				call_start loop.a "call":%d
				activity loop.a "kind":"text"
				stage_end loop.a "result":{"bundle_dir":"b"}`, run.Seq))
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	if before, after := heapAfter(100), heapAfter(2000); after-before > 100<<10 {
		t.Errorf("the heap has grown from %d to %d bytes", before, after)
	}
	runtime.KeepAlive(run)
}
