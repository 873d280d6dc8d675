package host_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func BenchmarkListOf10000Runs(b *testing.B) {
	const runs = 10_000
	r := record(b, loops)
	for i := 1; i < runs; i++ {
		folder := filepath.Join(r.options.RunsDir, fmt.Sprint("copy", i))
		must(b, os.Mkdir(folder, 0o700))
		for _, name := range []string{"events.jsonl", "state.json"} {
			content, err := os.ReadFile(filepath.Join(r.summary.Folder, name))
			must(b, err)
			must(b, os.WriteFile(filepath.Join(folder, name), content, 0o600))
		}
	}
	for b.Loop() {
		listing, err := exec.Command("flow", "list", "--all", "--runs-dir", r.options.RunsDir).Output()
		if lines := bytes.Count(listing, []byte("\n")); err != nil || lines != 1+runs {
			b.Fatal(lines, err)
		}
	}
}

// The time is that from the command's start to the end of the run's one remaining stage.
func BenchmarkResumeOf100000Events(b *testing.B) {
	r := record(b, `workflow "long" {}
data "n" { default = 0 }
code "a" {
  run = ["echo", "a line of output"]
  set = { n = self.visit }
  on "again" {
    when = self.visit == 1
    to   = "a"
    max  = 1000000
  }
}`)
	var journal bytes.Buffer
	for seq := range 100_000 {
		e := r.events[0]
		if seq > 0 {
			e = r.events[2-seq%2] // the first visit's start and end, over and over
		}
		e.Seq = int64(seq + 1)
		line, err := e.MarshalJSON()
		must(b, err)
		journal.Write(append(line, '\n'))
	}
	for b.Loop() {
		b.StopTimer()
		must(b, os.WriteFile(filepath.Join(r.summary.Folder, "events.jsonl"), journal.Bytes(), 0o600))
		b.StartTimer()
		result, err := exec.Command("flow", "resume", r.summary.ID, "--runs-dir", r.options.RunsDir).Output()
		if err != nil || !bytes.Contains(result, []byte(`"n": 50000`)) {
			b.Fatal(string(result), err)
		}
	}
}

// runBranches runs a for_each of one command, and returns how long that took and flow's peak memory in MB.
func runBranches(b *testing.B, items, width int, command string) (time.Duration, float64) {
	b.Helper()
	dir := b.TempDir()
	must(b, os.WriteFile(filepath.Join(dir, "w.hcl"), fmt.Appendf(nil, `workflow "wide" {
  result = length([for item in stage.each : item if item.ok])
}
code "each" {
  for_each     = [%s]
  max_parallel = %d
  run          = %s
}`, strings.Repeat("0,", items), width, command), 0o644))
	run := exec.Command("flow", "run", "w.hcl", "--runs-dir", dir)
	run.Dir = dir
	started := time.Now()
	result, err := run.Output()
	if err != nil || string(result) != fmt.Sprintln(items) {
		b.Fatal(string(result), err)
	}
	return time.Since(started), float64(run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1e3 // Linux gives kB
}

func BenchmarkForEachOf10000Items(b *testing.B) {
	var few, many time.Duration
	var peakMB float64
	for b.Loop() {
		took, _ := runBranches(b, 1000, 4, `["true"]`)
		few += took
		took, memory := runBranches(b, 10_000, 4, `["true"]`)
		many, peakMB = many+took, max(peakMB, memory)
	}
	b.ReportMetric(many.Seconds()/float64(b.N), "s/10000")
	b.ReportMetric(float64(many)/float64(few), "times-1000")
	b.ReportMetric(peakMB, "peak-MB")
}

func BenchmarkSleepIn64Branches(b *testing.B) {
	var one, all time.Duration
	for b.Loop() {
		took, _ := runBranches(b, 1, 1, `["sleep", "1"]`)
		one += took
		took, _ = runBranches(b, 64, 64, `["sleep", "1"]`)
		all += took
	}
	b.ReportMetric(all.Seconds()/float64(b.N), "s/64")
	b.ReportMetric(float64(all)/float64(one), "times-one")
}

// BenchmarkConfinedCommand gives what the sandbox and its guard add to a command in a repository.
func BenchmarkConfinedCommand(b *testing.B) {
	const stages = 500
	took := map[string]time.Duration{}
	for b.Loop() {
		for _, access := range []string{"full", "write"} {
			dir := b.TempDir()
			must(b, os.WriteFile(filepath.Join(dir, "w.hcl"), fmt.Appendf(nil, `workflow "confined" {}
code "each" {
  for_each     = range(%d)
  max_parallel = 1
  run          = ["true"]
  access       = %q
}`, stages, access), 0o644))
			run := exec.Command("sh", "-c", `git init -q && exec flow run w.hcl --runs-dir "$0"`, b.TempDir())
			run.Dir = dir
			started := time.Now()
			if output, err := run.CombinedOutput(); err != nil {
				b.Fatalf("%v: %s", err, output)
			}
			took[access] += time.Since(started)
		}
	}
	b.ReportMetric((took["write"]-took["full"]).Seconds()*1e3/float64(stages*b.N), "added-ms")
	b.ReportMetric(float64(took["write"])/float64(took["full"]), "times-full")
}
