package main

import (
	"fmt"
	"log/slog"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/flow/flow/host/event"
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

// BenchmarkHeartbeats counts those that reach the server while a stage sleeps, and then times a stop.
func BenchmarkHeartbeats(b *testing.B) {
	const watched = 30 * time.Second
	s := newSite(b, `workflow "w" {}`+"\n"+`code "a" { run = ["sleep", "600"] }`)
	s.worker("a", 1)
	server, err := client.Dial(client.Options{
		HostPort: s.address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	})
	s.check(err)
	defer server.Close()
	var between, stopping time.Duration
	for b.Loop() {
		id := s.submit()
		s.awaitStatus(id, event.Running)
		var beats []time.Time
		for started := time.Now(); time.Since(started) < watched; time.Sleep(200 * time.Millisecond) {
			described, err := server.DescribeWorkflow(b.Context(), id, "")
			s.check(err)
			last := described.RawResponse.GetPendingActivities()[0].GetLastHeartbeatTime().AsTime()
			if len(beats) == 0 || last.After(beats[len(beats)-1]) {
				beats = append(beats, last)
			}
		}
		between += beats[len(beats)-1].Sub(beats[0]) / time.Duration(len(beats)-1)
		started := time.Now()
		if run := s.fleet(0, "stop", id, "--now"); run.Status != event.Failed {
			b.Fatalf("after a stop it is %s", run.Status)
		}
		stopping += time.Since(started)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(b.N)/between.Seconds(), "heartbeats/s")
	b.ReportMetric(stopping.Seconds()/float64(b.N), "s/stop")
	b.ReportMetric(float64(stopping)/float64(between), "stop/interval")
}
