package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkFourWorkers compares how many runs of a sleeping stage one worker and four finish in the same time.
func BenchmarkFourWorkers(b *testing.B) {
	const runsEach = 8
	perSecond := func(workers int) float64 {
		s := newSite(b, `workflow "w" {}`+"\n"+`code "a" { script = "sleep 2; echo >> $SITE/finished" }`)
		defer end(s.server, syscall.SIGKILL)
		for range workers * runsEach {
			s.submit()
		}
		started := time.Now()
		for i := range workers {
			defer end(s.worker(fmt.Sprint("worker", i), 1), syscall.SIGKILL)
		}
		for strings.Count(s.read("finished"), "\n") < workers*runsEach && time.Since(started) < 5*time.Minute {
			time.Sleep(10 * time.Millisecond)
		}
		return float64(len(s.read("finished"))) / time.Since(started).Seconds()
	}
	var one, four float64
	for b.Loop() {
		one += perSecond(1)
		four += perSecond(4)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(b.N)/one-2, "overhead-s/run")
	b.ReportMetric(four/one, "times-one")
}
