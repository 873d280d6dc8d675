// Package bench_test measures the engine beside a bare loop and LangGraph. scripts/bench runs it.
package bench_test

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flow/flow/internal/testing/flowtest"
)

var withLangGraph = flag.Bool("langgraph", false, "also measure LangGraph, which scripts/bench langgraph installs")

func TestMain(m *testing.M) { os.Exit(flowtest.Main(m, "bench/floor")) }

// An engine returns the command that runs /bin/true in so many stages, keeps its records in dir, and prints the number.
type engine func(b *testing.B, stages int, dir string) []string

func floor(_ *testing.B, stages int, dir string) []string {
	return []string{"floor", strconv.Itoa(stages), dir}
}

func langGraph(_ *testing.B, stages int, dir string) []string {
	return []string{"node", "langgraph/loop.js", strconv.Itoa(stages), dir}
}

// flowLoop visits one stage again and again, as the other two do.
func flowLoop(b *testing.B, stages int, dir string) []string {
	return flowRun(b, dir, fmt.Sprintf(`workflow "loop" { result = data.visits }
data "visits" {}
code "stage" {
  run = ["/bin/true"]
  set = { visits = self.visit }
  on "again" {
    when = self.visit < %d
    to   = "stage"
    max  = %[1]d
  }
}`, stages))
}

// flowChain writes every stage out, so flow also has to read and check them all.
func flowChain(b *testing.B, stages int, dir string) []string {
	var text strings.Builder
	fmt.Fprintf(&text, "workflow \"chain\" { result = %d + stage.s%d.exit_code }\n", stages, stages-1)
	for i := range stages {
		fmt.Fprintf(&text, "code \"s%d\" { run = [\"/bin/true\"] }\n", i)
	}
	return flowRun(b, dir, text.String())
}

func flowRun(b *testing.B, dir, workflow string) []string {
	file := filepath.Join(b.TempDir(), "w.hcl")
	if err := os.WriteFile(file, []byte(workflow), 0o644); err != nil {
		b.Fatal(err)
	}
	return []string{"flow", "run", file, "--runs-dir", dir}
}

// A series is the same command, measured several times.
type series struct {
	engine
	stages           int
	ms, memory, disk []float64 // the last two in MB
}

func (s *series) measure(b *testing.B) {
	dir := b.TempDir()
	args := s.engine(b, s.stages, dir)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + dir}
	var output strings.Builder
	cmd.Stdout = &output
	syscall.Sync() // so that nobody's first fsync pays for what was written before it
	started := time.Now()
	err := cmd.Run()
	took := time.Since(started)
	if err != nil || output.String() != fmt.Sprintln(s.stages) {
		b.Fatalf("%s printed %q: %v; scripts/bench installs what it needs", args, &output, err)
	}
	s.ms = append(s.ms, took.Seconds()*1000)
	s.memory = append(s.memory, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1e3) // Linux gives kB
	s.disk = append(s.disk, diskUse(b, dir))
}

func diskUse(b *testing.B, dir string) (megabytes float64) {
	err := filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			megabytes += float64(info.Sys().(*syscall.Stat_t).Blocks) * 512 / 1e6
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return megabytes
}

// byTurns interleaves the series, so that a change in the machine's load falls on all alike.
func byTurns(b *testing.B, all ...*series) {
	for b.Loop() {
		for _, s := range all {
			s.measure(b)
		}
	}
	b.ReportMetric(0, "ns/op")
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func BenchmarkOneStageRun(b *testing.B) {
	least, flow := &series{engine: floor, stages: 1}, &series{engine: flowChain, stages: 1}
	all := map[string]*series{"floor": least, "flow": flow}
	if *withLangGraph {
		all["langgraph"] = &series{engine: langGraph, stages: 1}
	}
	byTurns(b, slices.Collect(maps.Values(all))...)
	for name, s := range all {
		b.ReportMetric(median(s.ms), name+"-ms")
		b.ReportMetric(median(s.memory), name+"-MB")
	}
	b.ReportMetric(median(flow.ms)/median(least.ms), "flow/floor")
}

// BenchmarkPerStage takes a run of one stage from a run of 1,001, which leaves the start out.
func BenchmarkPerStage(b *testing.B) {
	const more = 1000
	names, engines := []string{"floor", "loop", "chain"}, []engine{floor, flowLoop, flowChain}
	if *withLangGraph {
		names, engines = append(names, "langgraph"), append(engines, langGraph)
	}
	var all []*series
	for _, e := range engines {
		all = append(all, &series{engine: e, stages: 1}, &series{engine: e, stages: 1 + more})
	}
	byTurns(b, all...)
	ms := map[string]float64{}
	for i, name := range names {
		ms[name] = (median(all[2*i+1].ms) - median(all[2*i].ms)) / more
		b.ReportMetric(ms[name], name+"-ms")
	}
	for _, name := range []string{"loop", "chain"} {
		b.ReportMetric(ms[name]/ms["floor"], name+"/floor")
		if *withLangGraph {
			b.ReportMetric(ms[name]/ms["langgraph"], name+"/langgraph")
		}
	}
}

func BenchmarkTenTimesTheStages(b *testing.B) {
	for name, e := range map[string]engine{"loop": flowLoop, "chain": flowChain} {
		b.Run(name, func(b *testing.B) {
			few, many := &series{engine: e, stages: 1000}, &series{engine: e, stages: 10_000}
			byTurns(b, few, many)
			b.ReportMetric(median(many.ms)/median(few.ms), "times-time")
			b.ReportMetric(median(many.disk)/median(few.disk), "times-disk")
			b.ReportMetric(median(many.disk), "disk-MB")
			b.ReportMetric(median(many.memory), "memory-MB")
		})
	}
}
