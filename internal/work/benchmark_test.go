package work

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// A cost is time on the clock and on the processors, where that of child processes counts too.
type cost struct{ wall, cpu time.Duration }

func (c *cost) add(b *testing.B, do func() error) {
	b.Helper()
	started, used := time.Now(), cpuTime(b)
	must(b, do())
	c.wall, c.cpu = c.wall+time.Since(started), c.cpu+cpuTime(b)-used
}

func cpuTime(b *testing.B) (total time.Duration) {
	b.Helper()
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(who, &usage))
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// BenchmarkCheckpoint compares a snapshot of 15,000 files with git status, by turns.
func BenchmarkCheckpoint(b *testing.B) {
	p := newProject(b, b.TempDir(), `
		for d in $(seq 300); do mkdir d$d; for f in $(seq 50); do echo $d $f >d$d/f$f.go; done; done
		git add -A; git -c gc.auto=0 commit -qm first; git gc -q; sleep 1; git status`)
	tracker := p.track()
	for _, edited := range []int{0, 3} {
		b.Run(fmt.Sprint(edited, "-edits"), func(b *testing.B) {
			var ours, gits cost
			for round := 0; b.Loop(); round++ {
				for i := range edited {
					must(b, os.WriteFile(filepath.Join(p.dir, fmt.Sprintf("d%d/f1.go", i+1)), fmt.Append(nil, round, i), 0o644))
				}
				ours.add(b, func() error {
					_, err := tracker.Snapshot()
					return err
				})
				gits.add(b, exec.Command("git", "-C", p.dir, "status").Run)
			}
			b.ReportMetric(float64(ours.wall)/float64(gits.wall), "x-git-status")
			b.ReportMetric(float64(ours.cpu)/float64(gits.cpu), "x-git-status-cpu")
		})
	}
}
