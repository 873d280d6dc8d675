package host_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

func succeeded(t testing.TB, s event.Summary) event.Summary {
	t.Helper()
	if s.Status != event.Succeeded {
		t.Fatalf("the run is %s: %s", s.Status, s.Error)
	}
	return s
}

func TestAnItemDoesNotRebuildTheCollectionThatItReadsFrom(t *testing.T) {
	for _, element := range []string{"stage.a[each.key].ok", "data.set[each.key]", "data.grown[each.key]"} {
		allocations := func(items int) float64 {
			w, options := load(t, fmt.Sprintf(`workflow "w" {}
locals { large = [for i in range(%[1]d) : [for j in range(50) : format("%%020d", j)]] }
data "set" { default = local.large }
data "grown" { default = local.large }
code "a" {
  for_each = range(%[1]d)
  set      = { grown = concat(data.grown, [[]]) }
}
code "b" {
  for_each = range(%[1]d)
  run      = ["true", jsonencode(%s)]
}`, items, element))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			succeeded(t, wait(t, start(t, w, options)))
			runtime.ReadMemStats(&after)
			return float64(after.Mallocs - before.Mallocs)
		}
		if ratio := allocations(80) / allocations(20); ratio > 4.4 {
			t.Errorf("reading %s, four times the items allocate %.1f times as often", element, ratio)
		}
	}
}

func TestALargeValueIsReadAgainOnceItHasChanged(t *testing.T) {
	r := record(t, `workflow "w" { result = data.seen }
locals { padding = join("", [for i in range(1000) : format("%020d", i)]) }
data "round" { default = 1 }
data "whole" { default = [local.padding, 1] }
data "grown" { default = [local.padding, 1] }
data "seen" { default = [] }
code "items" {
  for_each = [0]
  run      = ["printf", data.round]
  set      = { seen = concat(data.seen, ["own ${self[0].stdout}"]) }
}
code "text" { run = ["printf", "${data.round}${local.padding}"] }
code "look" {
  set = {
    seen  = concat(data.seen, [join(" ", [
      stage.items[0].stdout, substr(stage.text.stdout, 0, 1), data.whole[1], length(data.grown) - 1,
    ])])
    round = data.round + 1
    whole = [local.padding, data.round + 1]
    grown = concat(data.grown, [0])
  }
  on "again" {
    when = length(data.grown) < 5
    to   = "items"
    max  = 5
  }
}`)
	const want = `["own 1","1 1 1 1","own 2","2 2 2 2","own 3","3 3 3 3"]`
	if got := string(succeeded(t, r.summary).Result.JSON); got != want {
		t.Errorf("the stages saw %s", got)
	}
}

// collecting is a loop that adds an entry to a list, a string and a map in each of its visits.
func collecting(visits int) string {
	return fmt.Sprintf(`workflow "w" {}
data "list" { default = [] }
data "text" { default = "" }
data "map" { default = {} }
code "a" {
  set = {
    list = concat(data.list, [format("%%0200d", self.visit)])
    text = "${data.text}${format("%%0200d", self.visit)}\n"
    map  = merge(data.map, { (self.visit) = format("%%0200d", self.visit) })
  }
  on "again" {
    when = self.visit < %d
    to   = "a"
    max  = 1000000
  }
}`, visits)
}

func bytesIn(t testing.TB, dir string) (total float64) {
	must(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += float64(info.Size())
		}
		return err
	}))
	return total
}

func TestALoopThatCollectsStoresEachEntryOnce(t *testing.T) {
	few, many := record(t, collecting(30)), record(t, collecting(120))
	if ratio := bytesIn(t, many.summary.Folder) / bytesIn(t, few.summary.Folder); ratio > 4 {
		t.Errorf("four times the visits take %.1f times the room", ratio)
	}
	whole := succeeded(t, many.summary)
	for name, v := range whole.Data {
		if entries := strings.Count(string(v.JSON), strings.Repeat("0", 190)); entries != 120 {
			t.Errorf("the %s has %d entries", name, entries)
		}
	}

	history, err := host.OpenHistory(many.options.RunsDir)
	must(t, err)
	listed, _, err := history.List("") // which reads state.json
	must(t, err)
	resumed, _ := many.crashAt(t, len(many.journal)/2)
	for name, v := range whole.Data {
		if string(listed[0].Data[name].JSON) != string(v.JSON) || string(resumed.Data[name].JSON) != string(v.JSON) {
			t.Errorf("the %s differs in the list of runs, or after a crash", name)
		}
	}
}

func TestAppendedDataIsRedactedAndMovesWithAFork(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", "made-up-value-of-the-token")
	w, options := load(t, `workflow "w" {}
data "list" { default = [format("%02000d", 0)] }
data "text" { default = "${format("%02000d", 0)} made-up-value" }
code "a" {
  set = {
    list = concat(data.list, [run.dir, env("DEPLOY_TOKEN")])
    text = "${data.text}-of-the-token"
  }
}
gate "person" { ask = "Go on?" }`)
	options.RunsDir = t.TempDir()
	git := exec.Command("sh", "-ec",
		`git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm start`)
	git.Dir = options.Dir
	must(t, git.Run())
	first := wait(t, start(t, w, options))
	run, err := host.Fork(t.Context(), first.ID, host.ForkOptions{Options: options.Options, Stage: "person"})
	must(t, err)
	for _, s := range []event.Summary{first, wait(t, run)} {
		journal, err := os.ReadFile(filepath.Join(s.Folder, "events.jsonl"))
		must(t, err)
		if !strings.Contains(string(journal), `"append":{"list":["`+s.Dir+`","`) {
			t.Errorf("run %s has not appended its own directory:\n%s", s.ID, journal)
		}
		all := string(journal) + string(s.Data["list"].JSON) + string(s.Data["text"].JSON)
		if strings.Contains(all, "of-the-token") || !strings.Contains(string(s.Data["list"].JSON), `0","`+s.Dir+`","`) {
			t.Errorf("run %s shows the secret, or lacks its directory:\n%s", s.ID, all)
		}
	}
}
