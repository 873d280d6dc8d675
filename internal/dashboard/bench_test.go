package dashboard_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/host/event"
)

// benchmarkPage times the first request to a new flow ui, and a later one from a page that follows.
func benchmarkPage(b *testing.B, prepare func(*machine), path, want string) {
	history := newMachine(b)
	prepare(history)
	b.Run("open", func(b *testing.B) {
		m := *history
		m.t = b
		var peak float64
		for b.Loop() {
			b.StopTimer()
			d := m.dashboard()
			b.StartTimer()
			d.get(path).expect(b, http.StatusOK, want)
			b.StopTimer()
			peak = max(peak, d.peakMB())
			d.interrupt()
			b.StartTimer()
		}
		b.ReportMetric(peak, "peak-MB")
	})
	b.Run("poll", func(b *testing.B) {
		m := *history
		m.t = b
		d := m.dashboard()
		d.get(path)
		for b.Loop() {
			d.get(path).expect(b, http.StatusOK, want)
		}
		b.ReportMetric(d.peakMB(), "peak-MB")
	})
}

func (d server) peakMB() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", d.cmd.Process.Pid))
	check(d.t, err)
	kB, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	check(d.t, err)
	return kB / 1e3
}

const twice = `workflow "twice" {
  step "Work" { stages = ["a"] }
}
data "n" { default = 0 }
code "a" {
  run = ["echo", "a line of output"]
  set = { n = self.visit }
  on "again" {
    when = self.visit == 1
    to   = "a"
    max  = 1000000
  }
}`

func BenchmarkListOf10000Runs(b *testing.B) {
	benchmarkPage(b, func(m *machine) {
		m.run("0", twice, event.Succeeded)
		for _, name := range []string{"events.jsonl", "state.json"} {
			content, err := os.ReadFile(filepath.Join(m.runs, "0", name))
			check(b, err)
			for i := 1; i < 10_000; i++ {
				write(b, filepath.Join(m.runs, strconv.Itoa(i), name), content)
			}
		}
	}, "/", "of 10000")
}

func BenchmarkRunOf100000Events(b *testing.B) {
	benchmarkPage(b, func(m *machine) {
		m.run("long", twice, event.Succeeded)
		var events []event.Event
		for e, err := range m.history.Events("long") {
			check(b, err)
			events = append(events, e)
		}
		var journal bytes.Buffer
		for seq := range 100_000 {
			e := events[2-seq%2] // the first visit's start and end, over and over
			switch seq {
			case 0:
				e = events[0]
			case 99_999:
				e = events[len(events)-1]
			}
			e.Seq = int64(seq + 1)
			journal.Write(append(encode(b, e), '\n'))
		}
		write(b, filepath.Join(m.runs, "long", "events.jsonl"), journal.Bytes())
	}, "/runs/long", "of 49999")
}

func BenchmarkDiffOf1000Files(b *testing.B) {
	benchmarkPage(b, func(m *machine) {
		m.inRepository().run("many", manyFiles(1000, 100), event.Waiting)
	}, "/runs/many", "1000 files changed")
}

// This is from the request until Chromium has drawn the page, and then from a click on the last file to its lines.
func BenchmarkDiffOf1000FilesInChromium(b *testing.B) {
	page, m := tab{b, startChromium(b)}, newMachine(b).inRepository()
	m.run("many", manyFiles(1000, 100), event.Waiting)
	page.open(m.dashboard(), "/runs/many")
	address, jumps := page.eval("location.href"), time.Duration(0)
	for b.Loop() {
		page.visit(address)
		page.eval(`new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)))`)
		b.StopTimer()
		clicked := time.Now()
		page.eval(`document.querySelector(".file-list a:last-of-type").click()`)
		page.awaitIn(".patch:last-child", "sum += price")
		jumps += time.Since(clicked)
		page.visit("about:blank")
		b.StartTimer()
	}
	b.ReportMetric(float64(jumps.Milliseconds())/float64(b.N), "jump-ms")
}

func BenchmarkLogOf1GB(b *testing.B) {
	benchmarkPage(b, func(m *machine) {
		m.run("loud", twice, event.Succeeded)
		log, err := os.Create(filepath.Join(m.runs, "loud", "logs", "large.log"))
		check(b, err)
		defer log.Close()
		megabyte := strings.Repeat("a line of output, which is forty bytes.\n", 25_000)
		for range 1000 {
			_, err := log.WriteString(megabyte)
			check(b, err)
		}
	}, "/runs/loud/files/logs/large.log?from=500000000", "of 1000000000")
}

// The delay is from an event's time in the journal until Chromium has it on the page.
func BenchmarkEventToPage(b *testing.B) {
	page, m := tab{b, startChromium(b)}, newMachine(b)
	id, _ := m.spawn(`workflow "ticks" {}
code "tick" {
  run = ["sleep", "0.53"] # out of step with the page's polls
  on "again" {
    when = true
    to   = "tick"
    max  = 1000000
  }
}`)
	m.await(id, event.Running, "tick")
	page.open(m.dashboard(), "/runs/"+id)
	shown := map[string]time.Time{}
	for b.Loop() {
		visit, ms, _ := strings.Cut(page.eval(`new Promise(resolve => {
			const visits = document.querySelector(".visits"), last = visits.lastElementChild;
			new MutationObserver((_, observer) => {
				if (visits.lastElementChild === last) return;
				observer.disconnect();
				resolve([last.nextElementSibling.id, Date.now()]);
			}).observe(visits, {childList: true});
		})`), ",")
		at, err := strconv.ParseInt(ms, 10, 64)
		check(b, err)
		shown[visit] = time.UnixMilli(at)
	}
	var sum, longest time.Duration
	for e, err := range m.history.Events(id) {
		check(b, err)
		if at, ok := shown[fmt.Sprint("visit-", e.Seq)]; ok {
			sum, longest = sum+at.Sub(e.Time), max(longest, at.Sub(e.Time))
		}
	}
	b.ReportMetric(float64(sum)/float64(len(shown)), "ns/op")
	b.ReportMetric(float64(longest.Milliseconds()), "longest-ms")
}
