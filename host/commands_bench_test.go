package host_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/testing/flowtest"
)

// newRepository is a project in Git with this many files of 40 lines, in folders of 50.
func newRepository(b *testing.B, count int, workflow string) project {
	b.Setenv("FLOW_PLUGIN_PATH", flowtest.Bin())
	p := newProject(b, workflow)
	for i := range count {
		dir := filepath.Join(p.dir, fmt.Sprint(i/50))
		var text []byte
		for line := range 40 {
			text = fmt.Appendf(text, "line %d of file %d\n", line, i)
		}
		must(b, os.MkdirAll(dir, 0o755))
		must(b, os.WriteFile(filepath.Join(dir, fmt.Sprint(i%50)), text, 0o644))
	}
	p.run(0, "sh", "-ec", "git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm start")
	return p
}

// A measure runs some commands at a multiple of a usual size, and gives each one's cost to note.
type measure func(size int, note func(command string, took cost))

// tenTimes reports how each command's cost grows from the usual size to ten times that.
func tenTimes(b *testing.B, run measure) {
	usual, large := map[string]cost{}, map[string]cost{}
	for b.Loop() {
		for size, costs := range map[int]map[string]cost{1: usual, 10: large} {
			run(size, func(command string, took cost) {
				took.add(costs[command])
				costs[command] = took
			})
		}
	}
	b.ReportMetric(0, "ns/op")
	for command, took := range large {
		b.ReportMetric(took.wall.Seconds()/float64(b.N), command+"-s")
		b.ReportMetric(float64(took.wall)/float64(usual[command].wall), command+"-times")
		b.ReportMetric(float64(took.cpu)/float64(usual[command].cpu), command+"-cpu-times")
	}
}

// editing has an agent change 20 further files in each of its visits, and then asks a person.
const editing = `workflow "w" {}
agent "edit" {
  runtime = "penny"
  access  = "full"
  prompt  = "Go on."
  env     = { PENNY_SCRIPT = "${path.workflow}/edit.sh" }
  on "again" {
    when = self.visit < %d
    to   = "edit"
    max  = 1000
  }
}
gate "person" { ask = "Is it good?" }`

func newEditingProject(b *testing.B, count, visits int) project {
	p := newRepository(b, count, fmt.Sprintf(editing, visits))
	const script = `echo >> visits; cd $(($(wc -l < visits) % 10))
for i in $(seq 20); do echo more >> $i; done; echo Done.`
	must(b, os.WriteFile(filepath.Join(p.dir, "edit.sh"), []byte(script), 0o755))
	return p
}

// BenchmarkCommandsOnOneRun grows from 500 files and 5 visits of an agent.
func BenchmarkCommandsOnOneRun(b *testing.B) {
	tenTimes(b, func(size int, note func(string, cost)) {
		p := newEditingProject(b, 500*size, 5*size)
		note("run", p.run(3, "flow", "run", "w.hcl"))
		id := filepath.Base(p.onlyRun())
		note("show", p.run(0, "flow", "show", id))
		note("diff", p.run(0, "flow", "diff", id))
		note("diff-stage", p.run(0, "flow", "diff", id, "--stage", "edit"))
		note("tell", p.run(0, "flow", "tell", id, "Keep it short."))
		note("fork", p.run(3, "flow", "fork", id, "--from", "person"))
		note("undo", p.run(0, "flow", "undo", id))
	})
}

// BenchmarkCommandsOnManyRuns grows from 100 runs, each with 5 calls and their checkpoints.
func BenchmarkCommandsOnManyRuns(b *testing.B) {
	tenTimes(b, func(size int, note func(string, cost)) {
		p := newEditingProject(b, 500, 5)
		p.run(3, "flow", "run", "w.hcl")
		p.run(0, "flow", "approve", "last")
		first := p.onlyRun()
		for i := 1; i < 100*size; i++ {
			must(b, files.Copy(first, fmt.Sprint(first, i)))
		}
		note("list", p.run(0, "flow", "list"))
		note("stats", p.run(0, "flow", "stats"))
		note("prune", p.run(0, "flow", "prune", "--keep", "1"))
	})
}

// BenchmarkMerge grows from 10 items that each change a file in a worktree of their own.
func BenchmarkMerge(b *testing.B) {
	tenTimes(b, func(size int, note func(string, cost)) {
		p := newRepository(b, 50, fmt.Sprintf(`workflow "w" {}
code "edit" {
  for_each = range(%d)
  worktree = true
  run      = ["cp", "w.hcl", "new${each.key}"]
}
merge "all" {}`, 10*size))
		note("merge", p.run(0, "flow", "run", "w.hcl"))
		note("prune", p.run(0, "flow", "prune", "--keep", "0"))
	})
}
