package host_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var baseline = flag.String("baseline", "", "compare BenchmarkOpen with the flow at this `path`")

// A cost is the time that commands have taken by the clock, and on the CPU with all that they waited for.
type cost struct{ wall, cpu time.Duration }

func (c *cost) add(more cost) { c.wall, c.cpu = c.wall+more.wall, c.cpu+more.cpu }

func (c cost) reportBeside(b *testing.B, other cost, name string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(c.wall.Seconds()/float64(b.N), "s")
	b.ReportMetric(float64(c.wall)/float64(other.wall), "times-"+name)
	b.ReportMetric(float64(c.cpu)/float64(other.cpu), "cpu-times-"+name)
}

// A project is a directory with a workflow in w.hcl, and a place of its own for runs.
type project struct {
	testing.TB
	dir, runs string
}

func newProject(b *testing.B, workflow string) project {
	p := project{b, b.TempDir(), b.TempDir()}
	must(b, os.WriteFile(filepath.Join(p.dir, "w.hcl"), []byte(workflow), 0o644))
	return p
}

// run runs a command that must end with this exit code.
func (p project) run(code int, args ...string) cost {
	p.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "FLOW_RUNS_DIR="+p.runs)
	started := time.Now()
	if output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code {
		p.Fatalf("%s: %v\n%s", args, err, output[max(0, len(output)-2000):])
	}
	return cost{time.Since(started), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
}

// onlyRun returns the folder of the project's one run.
func (p project) onlyRun() string {
	journals, _ := filepath.Glob(filepath.Join(p.runs, "*", "events.jsonl"))
	if len(journals) != 1 {
		p.Fatalf("there are %d runs", len(journals))
	}
	return filepath.Dir(journals[0])
}

// BenchmarkChainedItems has each item of a for_each read one result of another.
func BenchmarkChainedItems(b *testing.B) {
	took := func(items int) cost {
		return newProject(b, fmt.Sprintf(`workflow "w" {}
code "a" {
  for_each = flatten([for hundred in range(%d) : range(100)])
  run      = ["true"]
}
code "b" {
  for_each = stage.a
  run      = ["echo", stage.a[each.key].stdout]
}`, items/100)).run(0, "flow", "run", "w.hcl")
	}
	for _, items := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(items), func(b *testing.B) {
			var few, many cost
			for b.Loop() {
				few.add(took(items / 10))
				many.add(took(items))
			}
			many.reportBeside(b, few, "tenth")
		})
	}
}

// BenchmarkAppends compares a loop of 4,000 appends to a list with one of 1,000.
func BenchmarkAppends(b *testing.B) {
	took := func(visits int) (cost, float64) {
		p := newProject(b, fmt.Sprintf(`workflow "w" {}
data "list" { default = [] }
code "a" {
  set = { list = concat(data.list, [format("entry %%026d", self.visit)]) }
  on "again" {
    when = self.visit < %d
    to   = "a"
    max  = 1000000
  }
}`, visits))
		return p.run(0, "flow", "run", "w.hcl"), bytesIn(b, p.runs)
	}
	var few, many cost
	for b.Loop() {
		short, small := took(1000)
		long, large := took(4000)
		few.add(short)
		many.add(long)
		b.ReportMetric(large/1e6, "MB")
		b.ReportMetric(large/small, "disk-times-quarter")
	}
	many.reportBeside(b, few, "quarter")
}

// A longRun has crashed after 100,000 events, in the format of the flow that has recorded it.
type longRun struct {
	project
	flow    string
	journal []byte
}

func newLongRun(b *testing.B, flow string) longRun {
	p := newProject(b, `workflow "long" {}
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
	p.run(0, flow, "run", "w.hcl")
	recorded, err := os.ReadFile(filepath.Join(p.onlyRun(), "events.jsonl"))
	must(b, err)
	lines := bytes.SplitAfter(recorded, []byte("\n"))
	journal := bytes.Clone(lines[0])
	for seq := 2; seq <= 100_000; seq++ {
		_, rest, _ := bytes.Cut(lines[1+seq%2], []byte(",")) // the first visit's start and end, over and over
		journal = fmt.Appendf(journal, `{"seq":%d,%s`, seq, rest)
	}
	return longRun{p, flow, journal}
}

func (r longRun) open(command string) cost {
	folder := r.onlyRun()
	file, err := os.Create(filepath.Join(folder, "events.jsonl"))
	must(r, err)
	defer file.Close()
	_, err = file.Write(r.journal)
	must(r, err)
	must(r, file.Sync()) // or else a resume would wait for that
	return r.run(0, append([]string{r.flow}, append(strings.Fields(command), filepath.Base(folder))...)...)
}

// BenchmarkOpen compares this flow with another build on a run of 100,000 events.
func BenchmarkOpen(b *testing.B) {
	if *baseline == "" {
		b.Skip("give -baseline, as scripts/bench does")
	}
	own, other := newLongRun(b, "flow"), newLongRun(b, *baseline)
	for _, command := range []string{"resume", "show", "show --json"} {
		b.Run(command, func(b *testing.B) {
			var now, then cost
			for b.Loop() {
				now.add(own.open(command))
				then.add(other.open(command))
			}
			now.reportBeside(b, then, "baseline")
		})
	}
}
